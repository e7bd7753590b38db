// A real OpenID Connect provider on loopback. Its one page asks for an address, and believes it.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const CLIENT = { client_id: "turnlog", client_secret: "made-up ~secret+" };
const FORM = `<!doctype html><html lang="en"><title>Provider</title>
<form method="post"><label>Address <input name="email"></label><button>Continue</button></form>`;

export type TestProvider = Awaited<ReturnType<typeof startProvider>>;

export async function startProvider() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  /** Claims that replace the usual ones, by the address that is typed. */
  const claims = new Map<string, object>();
  /** An account is the same whatever the case in which it is typed. */
  const spellings = new Map<string, string>();
  const provider = new Provider(issuer, {
    // A native client's loopback address may have any port, so servers can start after the provider.
    clients: [{ ...CLIENT, application_type: "native", redirect_uris: ["http://127.0.0.1/auth/callback"] }],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["made-up"] },
    claims: { email: ["email", "email_verified"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: spellings.get(sub), email_verified: true, ...claims.get(sub) }),
    }),
  });
  const answer = provider.callback();

  server.on("request", async (request, response) => {
    // Without its own session, the provider asks at every sign-in.
    request.headers.cookie = request.headers.cookie?.replace(/\b_session[^;]*;? ?/g, "") ?? "";
    if (!request.url?.startsWith("/interaction/")) return answer(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(FORM);
    const typed = new URLSearchParams(await text(request)).get("email") ?? "";
    const accountId = typed.toLowerCase();
    spellings.set(accountId, typed);
    if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });

  /** Goes through a sign-in as a browser would. `response` is the server's last answer, and `headers` carry its cookie. */
  async function signIn(serverUrl: string, email: string, start = "/auth/login") {
    const jar = new Map<string, string>();
    const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");
    for (let url = new URL(start, serverUrl); ; ) {
      const form = url.pathname.startsWith("/interaction/") && { method: "POST", body: new URLSearchParams({ email }) };
      const response = await fetch(url, { redirect: "manual", headers: { cookie: cookie() }, ...form });
      for (const set of response.headers.getSetCookie()) {
        const [, name = "", value = ""] = /^([^=]+)=([^;]*)/.exec(set) ?? [];
        if (value) jar.set(name, value);
        else jar.delete(name);
      }
      const location = response.headers.get("location");
      if (!location || url.pathname === "/auth/callback") {
        return { response, headers: { cookie: cookie(), origin: new URL(serverUrl).origin } };
      }
      url = new URL(location, url);
    }
  }

  return {
    issuer,
    claims,
    signIn,
    settings: {
      TURNLOG_OIDC_ISSUER: issuer,
      TURNLOG_OIDC_CLIENT_ID: CLIENT.client_id,
      TURNLOG_OIDC_CLIENT_SECRET: CLIENT.client_secret,
      TURNLOG_OIDC_DOMAINS: "example.com",
      TURNLOG_ADMINS: "boss@example.com",
    },
    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
