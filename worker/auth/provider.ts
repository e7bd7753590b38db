// OpenID Connect's code flow, with PKCE, state and nonce. Every failure becomes a `Problem` that names its cause.
import * as oauth from "oauth4webapi";
import { headCharacters } from "../../schema/measure.ts";
import { Problem } from "../../schema/problem.ts";
import type { ProviderSettings } from "../../schema/sign-in-settings.ts";
import { SECOND } from "../../schema/time.ts";
import { logFailure } from "../log.ts";
import { accountOf } from "./account.ts";

/** What the browser keeps while it is at the provider. */
export type Attempt = { state: string; nonce: string; verifier: string };
/** `organization` is the domain of the Google Workspace that the account belongs to, and null at any other provider. */
export type SignInClaims = { address: string; isVerified: boolean; account: string; organization: string | null };

const PROVIDER_WAIT_MS = 8 * SECOND;
const GOOGLE = "https://accounts.google.com";
const ENTRA = "https://login.microsoftonline.com/";

export class Provider {
  readonly #settings: ProviderSettings;
  readonly #redirectUri: string;
  readonly #client: oauth.Client;
  readonly #options: { signal: () => AbortSignal; [oauth.allowInsecureRequests]: boolean };

  constructor(settings: ProviderSettings, redirectUri: string) {
    this.#settings = settings;
    this.#redirectUri = redirectUri;
    this.#client = { client_id: settings.TURNLOG_OIDC_CLIENT_ID };
    this.#options = {
      signal: () => AbortSignal.timeout(PROVIDER_WAIT_MS),
      [oauth.allowInsecureRequests]: settings.TURNLOG_OIDC_ISSUER.protocol === "http:",
    };
  }

  /** Returns where to send the browser. Without `letsChoose`, the provider takes whoever is signed in there. */
  async begin(letsChoose: boolean): Promise<{ url: string; attempt: Attempt }> {
    const server = await this.#discover();
    const url = URL.parse(server.authorization_endpoint ?? "");
    if (!url || !["https:", this.#settings.TURNLOG_OIDC_ISSUER.protocol].includes(url.protocol)) {
      throw new Problem("not_configured", "The provider names no https address at which to sign in.");
    }
    const attempt = {
      state: oauth.generateRandomState(),
      nonce: oauth.generateRandomNonce(),
      verifier: oauth.generateRandomCodeVerifier(),
    };
    const parameters = {
      client_id: this.#client.client_id,
      redirect_uri: this.#redirectUri,
      response_type: "code",
      scope: "openid email",
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
      ...(letsChoose && { prompt: offersChoice(server) ? "select_account" : "login" }),
    };
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return { url: url.href, attempt };
  }

  /** Whom the provider says the browser belongs to. */
  async finish(callback: URL, attempt: Attempt): Promise<SignInClaims> {
    const server = await this.#discover();
    const claims = await this.#readClaims(server, callback, attempt).catch((error) => {
      throw this.#explain(error, "The provider's answer was not accepted");
    });
    if (typeof claims.email !== "string") {
      throw new Problem("not_configured", "The provider gave no e-mail address. Have it send the claim email.");
    }
    // Entra, for one, gives each client other subjects.
    const isPairwise = server.subject_types_supported?.includes("public") === false;
    const realm = isPairwise ? `${server.issuer} ${this.#client.client_id}` : server.issuer;
    return {
      address: claims.email,
      isVerified: isVerified(server.issuer, claims),
      account: accountOf(realm, String(claims.sub)),
      organization: server.issuer === GOOGLE && claims.hd ? String(claims.hd).toLowerCase() : null,
    };
  }

  async #discover(): Promise<oauth.AuthorizationServer> {
    const issuer = this.#settings.TURNLOG_OIDC_ISSUER;
    try {
      return await oauth.processDiscoveryResponse(issuer, await oauth.discoveryRequest(issuer, this.#options));
    } catch (error) {
      throw this.#explain(
        error,
        `TURNLOG_OIDC_ISSUER is ${issuer.href}, which does not describe itself as that provider`,
      );
    }
  }

  async #readClaims(server: oauth.AuthorizationServer, callback: URL, attempt: Attempt): Promise<Claims> {
    const [client, options, secret] = [this.#client, this.#options, this.#settings.TURNLOG_OIDC_CLIENT_SECRET];
    const parameters = oauth.validateAuthResponse(server, client, callback, attempt.state);
    // Providers disagree on how a secret is escaped in a Basic header, so the form is used where it is offered.
    const takesForm = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    const response = await oauth.authorizationCodeGrantRequest(
      server,
      client,
      takesForm ? oauth.ClientSecretPost(secret) : oauth.ClientSecretBasic(secret),
      parameters,
      this.#redirectUri,
      attempt.verifier,
      options,
    );
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, response, {
      expectedNonce: attempt.nonce,
      requireIdToken: true,
    });
    await oauth.validateApplicationLevelSignature(server, response, options);
    const claims = oauth.getValidatedIdTokenClaims(tokens) as oauth.IDToken;
    const isWhole = claims.email !== undefined && (claims.email_verified ?? claims.xms_edov) !== undefined;
    if (isWhole || !server.userinfo_endpoint) return claims;
    // An address and its verification are taken from one source, and never one from each.
    const answer = await oauth.userInfoRequest(server, client, tokens.access_token, options);
    return oauth.processUserInfoResponse(server, client, claims.sub, answer);
  }

  #explain(error: unknown, ifUnfit: string): Problem {
    const host = this.#settings.TURNLOG_OIDC_ISSUER.host;
    if (error instanceof oauth.AuthorizationResponseError) {
      return new Problem("forbidden", `The provider did not sign you in: ${quote(error)}.`);
    }
    if (error instanceof oauth.ResponseBodyError || error instanceof oauth.WWWAuthenticateChallengeError) {
      const said = error instanceof oauth.ResponseBodyError ? error : (error.cause[0]?.parameters ?? {});
      return said.error === "invalid_grant"
        ? new Problem("forbidden", `The provider refused this sign-in, which may be too old: ${quote(said)}.`)
        : new Problem(
            "not_configured",
            `The provider refused this server: ${quote(said)}. Check TURNLOG_OIDC_CLIENT_ID and TURNLOG_OIDC_CLIENT_SECRET.`,
          );
    }
    if (error instanceof oauth.OperationProcessingError || error instanceof oauth.UnsupportedOperationError) {
      const status = error.cause instanceof Response ? error.cause.status : null;
      if (status !== null && status >= 500)
        return new Problem("unavailable", `The provider at ${host} is down: it answered ${status}.`);
      return new Problem("not_configured", `${ifUnfit}: ${error.message}${status === null ? "" : ` (${status})`}.`);
    }
    logFailure("asking the identity provider", error);
    return new Problem("unavailable", `The provider at ${host} did not answer. It is down, or its address is wrong.`);
  }
}

type Claims = Record<string, unknown>;

/**
 * Entra sends `xms_edov` in place of `email_verified`. Google also calls an address verified when it is that of a
 * private account, which outlives the job. Only a company's own accounts have `hd`.
 */
export function isVerified(issuer: string, { email, email_verified, xms_edov, hd }: Claims): boolean {
  if (issuer === GOOGLE && !hd && !String(email).endsWith("@gmail.com")) return false;
  return ["true", "1"].includes(String(email_verified ?? xms_edov).toLowerCase());
}

/** Some providers refuse `prompt=select_account`, and these two take it without saying so. All must take `login`. */
function offersChoice({ issuer, prompt_values_supported: prompts }: oauth.AuthorizationServer): boolean {
  return (
    issuer === GOOGLE || issuer.startsWith(ENTRA) || (Array.isArray(prompts) && prompts.includes("select_account"))
  );
}

function quote(said: { error?: string | undefined; error_description?: string | undefined }): string {
  return headCharacters([said.error ?? "no reason", said.error_description].filter(Boolean).join(", "), 300);
}
