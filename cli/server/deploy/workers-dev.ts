// Each `wrangler deploy` switches the workers.dev address on or off as its configuration says, and no command of wrangler's
// tells which it is now. So this one question goes to Cloudflare's API, with wrangler's own login.
import * as z from "zod";
import { jsonOf } from "../../../hook/system/http/answer.ts";
import { HttpClient } from "../../../hook/system/http/client.ts";
import { readJson } from "./account.ts";
import type { Wrangler } from "./wrangler.ts";

const TIMEOUT_MS = 30_000;

const loginSchema = z.union([z.object({ token: z.string() }), z.object({ key: z.string(), email: z.string() })]);

/**
 * Throws if Cloudflare does not say. Guessing "on" could open a way around the access rules on the team's own domain.
 */
export async function isWorkersDevOn(wrangler: Wrangler, workerName: string): Promise<boolean> {
  const login = await readJson(wrangler, ["auth", "token"], loginSchema);
  const headers: Record<string, string> =
    "token" in login
      ? { authorization: `Bearer ${login.token}` }
      : { "x-auth-key": login.key, "x-auth-email": login.email };
  const client = new HttpClient(apiUrl(), "");
  const failure = (cause: string): Error =>
    new Error(`Cloudflare did not say whether the workers.dev address is on (${cause}), so nothing was changed.`);
  const get = async <Result>(path: string, result: z.ZodType<Result>): Promise<Result> => {
    const answer = await client
      .request({ method: "GET", path, headers, timeoutMs: TIMEOUT_MS })
      .catch((error: Error) => {
        throw failure(error.message);
      });
    const { data, success } = result.safeParse(jsonOf(answer).result);
    if (answer.status !== 200 || !success) throw failure(`it answered ${answer.status}`);
    return data;
  };
  const onlyAccount = async (): Promise<string> => {
    const [account, other] = await get("/accounts", z.array(z.object({ id: z.string() })));
    if (!account || other) throw new Error("Set CLOUDFLARE_ACCOUNT_ID to the account that has the Worker.");
    return account.id;
  };
  try {
    const account = process.env.CLOUDFLARE_ACCOUNT_ID || process.env.CF_ACCOUNT_ID || (await onlyAccount());
    const path = `/accounts/${account}/workers/scripts/${workerName}/subdomain`;
    return (await get(path, z.object({ enabled: z.boolean() }))).enabled;
  } finally {
    client.close();
  }
}

/** By the variables that wrangler reads. */
function apiUrl(): string {
  const { CLOUDFLARE_API_BASE_URL, CLOUDFLARE_COMPLIANCE_REGION } = process.env;
  const host = CLOUDFLARE_COMPLIANCE_REGION === "fedramp_high" ? "api.fed.cloudflare.com" : "api.cloudflare.com";
  return CLOUDFLARE_API_BASE_URL || `https://${host}/client/v4`;
}
