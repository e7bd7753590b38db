import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import * as z from "zod";
import {
  deviceCodeSchema,
  devicePendingSchema,
  devicePollSchema,
  deviceRequestSchema,
  deviceTokensSchema,
  enrolmentDecisionSchema,
  enrolmentSchema,
} from "../../../schema/api/enrolment.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { Problem } from "../../../schema/problem.ts";
import { newSecret } from "../../../schema/secret.ts";
import { SECOND } from "../../../schema/time.ts";
import { CODE_MS, type Collected, type PendingEnrolment } from "../../auth/enrolments.ts";
import { requireSignIn, roleOf } from "../../auth/identify.ts";
import { type AuthEnv, registryOf } from "../../auth/registry.ts";
import { countRequest, tryRefresh } from "../../auth/token-cache.ts";
import { hashSecret } from "../../core/text/digest.ts";
import { configurationOf } from "../../settings.ts";
import { callObject } from "../../timing.ts";
import { limitBody, readJson, SMALL_BODY_BYTES } from "../body.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";

const POLL_SECONDS = 2;
const UNKNOWN_CODE = "This code is unknown, used, or over 10 minutes old. Run turnlog login again.";

const fromLaptop = { method: "post" as const, tags: ["no token"], middleware: limitBody(SMALL_BODY_BYTES) };
const params = z.object({ user_code: z.string().describe("Case, spaces and dashes do not matter") });

const begin = createRoute({
  ...fromLaptop,
  path: "/auth/device",
  summary: "Ask for a code with which a person can enrol this laptop",
  request: { body: jsonBody(deviceRequestSchema) },
  responses: { 200: json("The code", deviceCodeSchema), ...PROBLEMS },
});

const collect = createRoute({
  ...fromLaptop,
  path: "/auth/device/token",
  summary: "Collect a laptop's tokens, once. A code that was denied is a 403, and one that has ended a 404",
  request: { body: jsonBody(devicePollSchema) },
  responses: {
    200: json("It was approved", deviceTokensSchema),
    202: json("Nobody has decided yet", devicePendingSchema),
    ...PROBLEMS,
  },
});

const show = createRoute({
  ...needs("manage_own"),
  method: "get",
  path: "/v1/enrolments/{user_code}",
  summary: "See which machine is behind a code",
  request: { params },
  responses: { 200: json("It waits for a decision", enrolmentSchema), ...PROBLEMS },
});

const decide = createRoute({
  ...needs("manage_own", SMALL_BODY_BYTES),
  method: "post",
  path: "/v1/enrolments/{user_code}",
  summary: "Approve a laptop under one's own name, or deny it",
  request: { params, body: jsonBody(enrolmentDecisionSchema) },
  responses: { 204: { description: "It is decided" }, ...PROBLEMS },
});

export const enrolmentRoutes = routes()
  .openapi(begin, async (c) => {
    requireSignIn(c.env);
    countRequest("enrolment");
    const { machine } = await readJson(c, deviceRequestSchema);
    const { city, country } = c.req.raw.cf ?? {};
    const requester = {
      // Anyone can choose this name, and the approval page shows it. Control and direction characters could disguise
      // it.
      machine: configurationOf(c.env).redactor.identifier(machine.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "\uFFFD")),
      address: addressOf(c),
      place: [city, country].filter(Boolean).join(", ") || null,
    };
    const device_code = newSecret();
    const user_code = await registryOf(c.env).beginEnrolment(hashSecret(device_code), requester);
    if (!user_code) throw new Problem("rate_limited", "Too many codes wait for approval. Try again in a minute.", 60);
    const page = new URL("/#/enrol", c.req.url).href;
    const links = { verification_uri: page, verification_uri_complete: `${page}/${user_code}` };
    return c.json({ device_code, user_code, ...links, expires_in: CODE_MS / SECOND, interval: POLL_SECONDS }, 200);
  })
  .openapi(collect, async (c) => {
    requireSignIn(c.env);
    countRequest("enrolment");
    const { device_code, hook_token } = await readJson(c, devicePollSchema);
    const [hook, reading] = [newSecret(), newSecret()];
    const installed = hook_token ? hashSecret(hook_token) : null;
    const hashes = { hook: hashSecret(hook), reading: hashSecret(reading), installed };
    const made: Collected = await registryOf(c.env).collectEnrolment(hashSecret(device_code), hashes);
    if (made.status === "pending") return c.json({ status: made.status }, 202);
    if (made.status === "denied") throw new Problem("forbidden", "This laptop was denied in the browser.");
    if (made.status !== "approved") throw new Problem("not_found", UNKNOWN_CODE);
    await tryRefresh(c.env);
    const tokens = {
      hook: { ...made.hook, token: (made.keepsHook && hook_token) || hook },
      reading: { ...made.reading, token: reading },
    };
    return c.json({ status: made.status, user: made.user, role: roleOf(c.env, made.user).role, ...tokens }, 200);
  })
  .openapi(show, async (c) => {
    const code = c.req.valid("param").user_code;
    await limitGuesses(c.env, code, signedInUser(c.var.identity));
    const waiting = await callObject<PendingEnrolment | null>(() => registryOf(c.env).findEnrolment(code));
    if (!waiting) throw new Problem("not_found", UNKNOWN_CODE);
    return c.json({ ...waiting, is_same_address: waiting.address === addressOf(c) }, 200);
  })
  .openapi(decide, async (c) => {
    const user = signedInUser(c.var.identity);
    const { approve } = await readJson(c, enrolmentDecisionSchema);
    const code = c.req.valid("param").user_code;
    await limitGuesses(c.env, code, user);
    const wasWaiting = await registryOf(c.env).decideEnrolment(code, user, approve);
    if (!wasWaiting) throw new Problem("not_found", UNKNOWN_CODE);
    return c.body(null, 204);
  });

async function limitGuesses(env: AuthEnv, code: string, user: string): Promise<void> {
  const seconds = await callObject<number>(() => registryOf(env).tryEnrolmentCode(code, user));
  if (seconds === 0) return;
  const detail = `You have tried too many wrong codes. In ${Math.ceil(seconds / 60)} min, run turnlog login again.`;
  throw new Problem("rate_limited", detail, seconds);
}

function addressOf({ req }: Context): string | null {
  return req.header("cf-connecting-ip") ?? null;
}

function signedInUser({ via, user }: Identity): string {
  if (via === "session" && user !== null) return user;
  throw new Problem("forbidden", "A laptop is enrolled by a person who has signed in, and not with a token.");
}
