import { SECRET_SHAPE } from "../../../schema/secret.ts";

// Each shape either has a fixed length or ends in a run that cannot fail once it is long enough, so none backtracks far.
const SHAPES = [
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

/** A key starts a word, or follows an escaped line break, a URL-encoded separator or a colour code in a pasted log. */
const START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]|%3[ADad]|%2[02]|\[[\d;]{1,12}m))`;

export const PROVIDER_KEY = new RegExp(`${START}(?:${SHAPES.map((shape) => shape.source).join("|")})`, "g");
