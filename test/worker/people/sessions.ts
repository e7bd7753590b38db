// Browsers that have signed in, without a provider: test/e2e/sign-in.test.ts goes through a real one.
import { env } from "cloudflare:workers";
import { newSecret } from "../../../schema/secret.ts";
import { registryOf } from "../../../worker/auth/registry.ts";
import { refreshTokens } from "../../../worker/auth/token-cache.ts";
import { hashSecret } from "../../../worker/core/text/digest.ts";
import { Client } from "../../support/client.ts";
import { admin, configure } from "../harness.ts";

/** A file that uses these helpers runs this before each test. */
export const configureSignIn = () =>
  configure({
    TURNLOG_OIDC_ISSUER: "https://provider.test",
    TURNLOG_OIDC_CLIENT_ID: "turnlog",
    TURNLOG_OIDC_CLIENT_SECRET: "made-up",
    TURNLOG_OIDC_DOMAINS: "example.com",
  });

export const someone = () => `${crypto.randomUUID()}@example.com`;

/** A client with a cookie. It sends the server's own Origin, unless a request has one. */
export async function signIn(role = undefined, user = someone()) {
  if (role) await admin.must("PUT", `/v1/people/${user}`, { role });
  const secret = newSecret();
  await registryOf(env).signIn(user, hashSecret(secret));
  await refreshTokens(env);
  const cookie = `__Host-turnlog_session=${secret}`;
  const browser = new Client(admin.url, null, (request) =>
    admin.fetcher(
      new Request(request, { headers: { cookie, origin: admin.url, ...Object.fromEntries(request.headers) } }),
    ),
  );
  return Object.assign(browser, { user, cookie, secret });
}

export const askForCode = (machine = "laptop") => admin.as(null).must("POST", "/auth/device", { machine });
export const collect = ({ device_code }, hook_token = undefined) =>
  admin.as(null).call("POST", "/auth/device/token", { device_code, hook_token });

/** What `turnlog login` does, with clients for its two tokens. */
export async function enrol(browser, { machine = undefined, installed = undefined } = {}) {
  const code = await askForCode(machine);
  await browser.must("POST", `/v1/enrolments/${code.user_code}`, { approve: true });
  const { hook, reading } = (await collect(code, installed)).json;
  return { id: hook.laptop, hook: admin.as(hook.token), reading: admin.as(reading.token) };
}
