// Keys that can be known by their shape alone. A shape has a bounded length, or ends in a run that cannot fail once it is
// long enough, so none backtracks far. None is shorter than 15 characters, and none holds white space.
import { SECRET_SHAPE } from "../secret.ts";
import { matchesOf, patternRule, type Rule, runPattern } from "./rule.ts";

/** These also decide which ids get an alias, so they cannot change: see identifiers/rules.ts. Add to the next list. */
export const IDENTIFIER_SHAPES = [
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])/, // AWS
  /gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}/, // GitHub
  /gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?/, // GitLab
  /sk-(?:ant|proj|svcacct|admin|or-v1|lf)-[\w-]{20,}|sk-[A-Za-z0-9]{20}[\w-]*/, // Anthropic, OpenAI, OpenRouter, Langfuse
  /xai-[A-Za-z0-9]{40,}|gsk_[A-Za-z0-9]{40,}|pplx-[A-Za-z0-9]{40,}|r8_[A-Za-z0-9]{30,}/, // xAI, Groq, Perplexity, Replicate
  /hf_[A-Za-z0-9]{30,}/, // Hugging Face
  /AIza[\w-]{35,}|GOCSPX-[\w-]{20,}|ya29\.[\w-]{20}[\w.-]*/, // Google
  /xox[abeoprs]-\d[A-Za-z0-9-]{9,}|xapp-\d-[A-Za-z0-9-]{10,}/, // Slack
  /hooks\.slack\.com\/(?:services|workflows|triggers)\/[A-Za-z0-9/]{20,}/,
  /discord(?:app)?\.com\/api\/webhooks\/\d{5,25}\/[\w-]{30,}/,
  /[sr]k_(?:live|test)_[A-Za-z0-9]{16,}/, // Stripe
  /whsec_[A-Za-z0-9+/]{20,}={0,2}/, // Standard Webhooks
  /npm_[A-Za-z0-9]{36,}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{20,}|rubygems_[0-9a-f]{48}/, // Registries
  /SG\.[\w-]{16,32}\.[\w-]{32,}/, // SendGrid
  /SK[0-9a-f]{32}(?![A-Za-z0-9])/, // Twilio
  /shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}/, // Shopify
  /do[opr]_v1_[0-9a-f]{64}|dapi[0-9a-f]{32}/, // DigitalOcean, Databricks
  /cf(?:k|ut|at)_[A-Za-z0-9]{40,}/, // Cloudflare
  /hv[sb]\.[\w-]{24,}|dp\.(?:pt|st|sa)\.[\w.]{40,}|ops_eyJ[\w+/=-]{40,}/, // Vault, Doppler, 1Password
  /lin_api_[A-Za-z0-9]{40}|ntn_[A-Za-z0-9]{40,}|ATATT3[\w=-]{40,}|figd_[\w-]{40,}/, // Linear, Notion, Atlassian, Figma
  /glsa_\w{32,}|glc_[A-Za-z0-9+/]{32,}={0,2}|sntry[su]_[\w+/=]{40,}/, // Grafana, Sentry
  /sbp_[0-9a-f]{40}|sb_secret_[\w-]{20,}|tskey-[a-z]{3,8}-[\w-]{20,}/, // Supabase, Tailscale
  /AGE-SECRET-KEY-1[A-Z0-9]{50,}/,
  SECRET_SHAPE,
];

const TEXT_SHAPES = [
  /A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}/, // 1Password
  /p8e-[A-Za-z0-9_-]{32}/, // Adobe
  /pat[A-Za-z0-9]{14}\.[0-9a-f]{64}/, // Airtable
  /LTAI[A-Za-z0-9]{12,20}(?![A-Za-z0-9+/])|AKID[A-Za-z0-9]{32}(?![A-Za-z0-9+/])/, // Alibaba, Tencent
  /AKCp[A-Za-z0-9]{69,}|cmVmd[A-Za-z0-9]{59,}/, // Artifactory
  /ATBB[A-Za-z0-9]{24,}|ATCTT3[\w=-]{40,}/, // Bitbucket
  /(?:sc|ext|scauth|authress)_[A-Za-z0-9]{5,30}\.[A-Za-z0-9]{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}/, // Authress
  /A3T[A-Z0-9]{17}(?![A-Za-z0-9])|ABSK[A-Za-z0-9+/]{100,}={0,2}|bedrock-api-key-[A-Za-z0-9+/]{28,}={0,2}/, // AWS
  /[\w~.]{3}\dQ~[\w~.-]{31,}/, // Microsoft Entra
  /xkeysib-[0-9a-f]{64}-[A-Za-z0-9]{16}|xsmtpsib-[0-9a-f]{64}-[A-Za-z0-9]{16}/, // Brevo
  /bkua_[0-9a-f]{40}|CCIPAT_\w{40,}/, // Buildkite, CircleCI
  /4b1d(?![0-9a-f]{38})[A-Za-z0-9]{38}(?![A-Za-z0-9+/])/, // ClickHouse, but not a commit that starts so
  /CLOJARS_[A-Za-z0-9]{60}/,
  /v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}/, // Cloudflare's origin CA
  /CFPAT-[\w-]{43}/, // Contentful
  /dapi[0-9a-f]{32}-\d/, // Databricks
  /dnkey-[\w=-]{26}-[\w=-]{52}/, // Defined Networking
  /[MNO][DTjz][A-Za-z0-9]{21,26}\.[\w-]{6}\.(?=[\w-]{0,37}\d)[\w-]{27,38}(?![\w-])/, // Discord
  /dp\.(?:ct|scim|audit)\.[A-Za-z0-9]{40,}/, // Doppler
  /sl\.(?:u\.)?[\w=-]{130,}/, // Dropbox
  /duffel_(?:test|live)_[\w=-]{43}/,
  /dt0[a-z]\d\d\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{64}/, // Dynatrace
  /EZ[AT]K[A-Za-z0-9]{54}/, // EasyPost
  /EAA[B-Z](?![A-Za-z0-9]{0,96}AAAA)[A-Za-z0-9]{100,400}(?![A-Za-z0-9+/=])/, // Facebook, but not base64 data
  /\d{15,16}\|[\w-]{27,40}(?![\w-])/, // Facebook's apps
  /FLWSECK(?:_TEST)?-[A-Za-z0-9]{12,}(?:-X)?/, // Flutterwave
  /fo1_[\w-]{43}|fm(?:1[ar]|2)_[A-Za-z0-9+/]{100,}={0,3}/, // Fly.io
  /fio-u-[\w=-]{64}/, // Frame.io
  /gl(?:pat|rt)-[\w-]{27,300}\.[0-9a-z]{9}(?![\w-])|gl(?:ffct|ft|imt|agent|soat)-[\w-]{20,}|GR1348941[\w-]{20,}/, // GitLab
  /1\/\/0[\w-]{40,}/, // Google's refresh tokens
  /eyJrIjoi[A-Za-z0-9]{70,}={0,2}/, // Grafana
  /[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.[A-Za-z0-9]{20}/, // Harness
  /HRKU-[\w-]{36,}/, // Heroku
  /pat-(?:na|eu)\d-[0-9a-f-]{36}/, // HubSpot
  /api_org_[A-Za-z0-9]{34}/, // Hugging Face
  /ico-[A-Za-z0-9]{32}(?![A-Za-z0-9])/, // Infracost
  /s-s4t2(?:ud|af)-[0-9A-Fa-f]{64}/, // 42
  /lsv2_(?:pt|sk)_[0-9a-f]{32}_[0-9a-f]{10}|pcsk_\w{50,}|nvapi-[\w-]{60,}|tvly-[\w-]{32,}/, // LangSmith, Pinecone, NVIDIA, Tavily
  /(?:live|test)_[0-9a-f]{35}(?![A-Za-z0-9])/, // Lob
  /[0-9a-f]{32}-us\d\d?(?![A-Za-z0-9])/, // Mailchimp
  /(?<![_-])key-[0-9a-f]{32}(?![A-Za-z0-9])|[0-9a-f]{32}-[0-9a-f]{8}-[0-9a-f]{8}(?![\w-])/, // Mailgun
  /[ps]k\.eyJ[\w-]{20,400}\.[\w-]{20,}/, // Mapbox
  /[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk/, // MaxMind
  /webhook\.office\.com\/webhookb2\/[\w@/-]{100,}/, // Microsoft Teams
  /nf[pcoub]_[A-Za-z0-9]{36}|vc[pciark]_[A-Za-z0-9]{50,}|npg_[A-Za-z0-9]{12}(?![A-Za-z0-9])/, // Netlify, Vercel, Neon
  /NR(?:AK|II|JS|AA|IQ)-[\w-]{19,}/, // New Relic
  /secret_[A-Za-z0-9]{43}(?![A-Za-z0-9])/, // Notion
  /oy2[a-z0-9]{43}(?![A-Za-z0-9])/, // NuGet
  /API-[A-Z0-9]{26,}/, // Octopus Deploy
  /sha256~[\w-]{43}/, // OpenShift
  /access-(?:sandbox|development|production)-[0-9a-f-]{36}/, // Plaid
  /pscale_(?:tkn|oauth|pw)_[\w=.-]{31,}[\w=-]/, // PlanetScale
  /phx_[A-Za-z0-9]{40,}|PMAK-[0-9A-Fa-f]{24}-[0-9A-Fa-f]{34}/, // PostHog, Postman
  /pn[ub]_[A-Za-z0-9]{36}|pul-[0-9a-f]{40}|rdme_[a-z0-9]{70}/, // Prefect, Pulumi, ReadMe
  /tk-us-[\w-]{48}|sm_[aps]at_[A-Za-z0-9]{16,}|shippo_(?:live|test)_[0-9A-Fa-f]{40}/, // Scalingo, SettleMint, Shippo
  /xoxe\.xox[bp]-\d-[A-Za-z0-9]{100,}|xox[ar]-[A-Za-z0-9]{10,}/, // Slack
  /sq[upa]_[0-9a-z]{40}|sgp_(?:[0-9A-Fa-f]{16}_|local_)?[0-9A-Fa-f]{40}/, // SonarQube, Sourcegraph
  /sq0(?:atp|csp)-[\w-]{22,}|EAAA(?![\w-]{0,56}AAAA)[\w-]{60}(?![\w+/=-])/, // Square
  /[sr]k_prod_[A-Za-z0-9]{16,}/, // Stripe
  /(?:bot)?\d{5,16}:A[\w-]{34,}/, // Telegram
  /[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}/, // Terraform
  /A{21}(?=[A-Za-z0-9]{0,80}%[23])[A-Za-z0-9%]{80,}/, // Twitter
  /tfp_[\w.=-]{58,}[\w=]/, // Typeform
  /(?<!\.)s\.(?=[A-Za-z]{0,20}\d[A-Za-z]{1,20}\d)[A-Za-z0-9]{24}(?![\w(])|hvr\.[\w-]{24,}/, // Vault
  /AQVN[\w-]{35,38}(?![\w+/=-])|YC[AMNOP][\w-]{37}(?![\w+/=-])|t1\.[\w=-]{20,300}\.[\w-]{86}|y0_[\w-]{50,}/, // Yandex
  /ZXlK[A-Za-z0-9+/]{80,}={0,2}/, // A JWT in base64
  /LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBS)[A-Za-z0-9+/]{40,}={0,2}/, // A private key in base64
];

/** A key starts a word, or follows an escaped line break, a URL-encoded separator or a colour code in a pasted log. */
const START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%3[ADad]|%2[02]|\[[\d;]{1,12}m))`;

/** Spelled out, since V8 then skips through short words several times faster than with `{15}`. */
const LONG_WORD = new RegExp(`${"[!-~]".repeat(15)}+`, "g");

export function keyRule(shapes: readonly RegExp[]): Rule {
  const findKeys = patternRule("key", runPattern(`${START}(?:${shapes.map((shape) => shape.source).join("|")})`));
  return function* (text) {
    // Trying each shape at each word would be most of the cost of redaction. Few words are long enough to hold a key.
    for (const { 0: word, index } of matchesOf(LONG_WORD, text)) {
      for (const { start, end, kind } of findKeys(word)) yield { start: index + start, end: index + end, kind };
    }
  };
}

/** Where two shapes start alike, the longer is in `TEXT_SHAPES`, which therefore comes first. */
export const findProviderKeys = keyRule([...TEXT_SHAPES, ...IDENTIFIER_SHAPES]);

export const JWT = runPattern(
  String.raw`eyJ(?<=(?:^|[^\w-]|\\[nrt]|%3[Dd]|%20)eyJ)[\w-]{6,}\.[\w-]{3,}\.[\w-]*(?:\.[\w-]{8,}\.[\w-]{8,})?`,
);
