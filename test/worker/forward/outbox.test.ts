// When deliveries happen, on a moved clock. test/e2e/forwarding.test.ts checks what a real receiver gets.
import { evictDurableObject } from "cloudflare:test";
import { beforeEach, expect, it, vi } from "vitest";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  breakStore,
  configure,
  DAY,
  HOUR,
  idOf,
  importLines,
  mendStore,
  NO_STATE,
  objectOf,
  runNextAlarm,
  SECOND,
  stateOf,
} from "../harness.ts";

let answers = {};
let requests = {};

beforeEach(() => {
  configure({
    // Its own for each test, since one that answers 410 stays stopped.
    TURNLOG_WEBHOOK_URL: `https://targets.test/${crypto.randomUUID()}/webhook`,
    TURNLOG_WEBHOOK_SECRET: "whsec_YS1tYWRlLXVwLXdlYmhvb2stc2VjcmV0",
    TURNLOG_OTLP_URL: "https://targets.test/otlp",
  });
  requests = { webhook: [], otlp: [] };
  answers = { webhook: () => new Response(null, { status: 204 }), otlp: () => Response.json({}) };
  vi.stubGlobal("fetch", async (url, { headers, body }) => {
    const target = url.split("/").at(-1);
    requests[target].push({ at: Date.now(), id: headers["webhook-id"], ...JSON.parse(body) });
    return answers[target]();
  });
});

const refuse = (status, headers) => () => new Response(null, { status, headers });
const counts = () => [requests.webhook.length, requests.otlp.length];
const lane = async (name) => (await admin.get("/v1/status")).forwarding.find(({ target }) => target === name);

/** Runs alarms, giving each attempt time to end, until the object is empty or `isEnough`. */
async function run(t, isEnough = () => false) {
  while (!isEnough() && (await runNextAlarm(objectOf(t))) !== null) await scheduler.wait(15);
}

async function paired() {
  const t = turn();
  await admin.sendAll(t.pair());
  return t;
}

it("sends a complete exchange once to each when it settles, and a later change to the webhook alone", async () => {
  const t = await paired();
  await admin.sendAll([t.stop()]);
  expect(counts()).toEqual([0, 0]);
  await run(t);
  await admin.sendAll([...t.pair(), t.stop()]);
  await run(t);
  expect(counts()).toEqual([1, 1]);
  await admin.sendAll([t.edit("/late.ts")]);
  await run(t);
  expect(requests.webhook).toMatchObject([
    { type: "exchange.completed", data: { stop_status: "completed" } },
    { type: "exchange.updated", data: { files_edited: ["/late.ts"] } },
  ]);
  expect([requests.otlp.length, requests.webhook[0].id === requests.webhook[1].id, await stateOf(objectOf(t))]).toEqual(
    [1, false, NO_STATE],
  );
});

it("sends neither a lone half nor an import, but a lone half once it is completed", async () => {
  const [lone, imported] = [turn(), turn()];
  await admin.sendAll([lone.prompt()]);
  await importLines([{ generation_id: imported.id, prompt: "q", response: "a", started_at: "2026-01-01" }]);
  await run(lone);
  expect(counts()).toEqual([0, 0]);
  await admin.sendAll([lone.response()]);
  await run(lone);
  expect([requests.webhook.map(({ type }) => type), requests.otlp.length]).toEqual([["exchange.completed"], 1]);
});

it("does not send a settled exchange again when its replay comes while the store is down", async () => {
  const t = await paired();
  await run(t);
  breakStore();
  await admin.sendAll(t.pair());
  mendStore();
  await run(t);
  expect(counts()).toEqual([1, 1]);
});

it("retries within 10 s under the same id, across an eviction, and gives up after three days", async () => {
  answers.webhook = refuse(500);
  const before = await lane("webhook");
  const t = await paired();
  await run(t, () => requests.webhook.length === 2);
  await vi.waitUntil(async () => (await lane("webhook")).failed_attempts === before.failed_attempts + 2, 10_000);
  await evictDurableObject(objectOf(t));
  await run(t);
  const [first, second] = requests.webhook;
  expect(second.at - first.at).toBeLessThan(10 * SECOND);
  expect(requests.webhook.at(-1).at - first.at).toSatisfy((span) => span >= 3 * DAY && span <= 3 * DAY + 6 * HOUR);
  expect([new Set(requests.webhook.map(({ id }) => id)).size, requests.otlp.length]).toEqual([1, 1]);
  expect(await lane("webhook")).toMatchObject({
    configured: true,
    abandoned: before.abandoned + 1,
    last_error: "HTTP 500",
  });
});

it.each([
  ["webhook", refuse(410), "HTTP 410"],
  ["otlp", refuse(400), "HTTP 400"],
  ["otlp", () => Response.json({ partialSuccess: { rejectedSpans: "1" } }), "the target rejected it"],
])("stops at a permanent refusal by %s", async (target, answer, last_error) => {
  answers[target] = answer;
  const { abandoned } = await lane(target);
  await run(await paired());
  expect([counts(), await lane(target)]).toMatchObject([[1, 1], { abandoned: abandoned + 1, last_error }]);
});

it.each([520, 522, 523, 530])(
  "retries a span after %i, which is how Cloudflare says that a host is unreachable",
  async (status) => {
    answers.otlp = () => new Response("{}", { status: requests.otlp.length < 3 ? status : 200 });
    const { abandoned } = await lane("otlp");
    await run(await paired());
    expect([counts(), await lane("otlp")]).toMatchObject([[1, 3], { abandoned, waiting: 0 }]);
  },
);

it.each([
  ["it is resumed", () => admin.must("POST", "/v1/status/resume")],
  ["its URL changes", () => configure({ TURNLOG_WEBHOOK_URL: "https://targets.test/new/webhook" })],
])("sends no turn to a webhook that has answered 410, until %s", async (_, mend) => {
  answers.webhook = refuse(410);
  await run(await paired());
  answers.webhook = refuse(204);
  advance(30 * DAY);
  await run(await paired());
  expect([counts(), await lane("webhook")]).toMatchObject([
    [1, 2],
    { stopped_at: expect.any(String), last_error: "stopped by HTTP 410" },
  ]);
  await mend();
  await run(await paired());
  expect([counts(), await lane("webhook")]).toMatchObject([[2, 3], { stopped_at: null }]);
});

it.each([
  ["whsec_c2VjcmV0", "24 to 64 bytes", 1],
  ["not-a-secret", "followed by base64", 0],
  ["", "must be set", 0],
])("takes events with the secret %j, names its flaw, and loses no delivery", async (secret, flaw, sentMeanwhile) => {
  configure({ TURNLOG_WEBHOOK_SECRET: secret });
  const t = await paired();
  await run(t, () => requests.otlp.length === 1);
  expect([requests.webhook.length, (await lane("webhook")).settings_flaw]).toEqual([
    sentMeanwhile,
    expect.stringContaining(flaw),
  ]);
  configure({ TURNLOG_WEBHOOK_SECRET: `whsec_${"A".repeat(32)}` });
  await run(t);
  expect([counts(), (await lane("webhook")).settings_flaw]).toEqual([[1, 1], null]);
});

it("honours Retry-After, and says so when it ends because the target is unset", async () => {
  answers.otlp = refuse(429, { "retry-after": "600" });
  const t = await paired();
  await run(t, () => requests.otlp.length === 2);
  expect(requests.otlp[1].at - requests.otlp[0].at).toBeGreaterThanOrEqual(600 * SECOND);
  configure({ TURNLOG_OTLP_URL: "" });
  await run(t);
  expect([counts(), await lane("otlp")]).toMatchObject([
    [1, 2],
    { configured: false, last_error: "the target was unset" },
  ]);
});

it("lets a target that hangs delay neither the other nor the store", async () => {
  let isHanging = true;
  answers.webhook = async () => {
    while (isHanging) await scheduler.wait(5);
    return new Response();
  };
  answers.otlp = () => new Response("{}", { status: requests.otlp.length === 1 ? 503 : 200 });
  const t = await paired();
  await run(t, () => requests.otlp.length === 2);
  await admin.sendAll([t.edit("/meanwhile.ts")]);
  expect([counts(), (await admin.stored(t.id)).files_edited]).toEqual([[1, 2], ["/meanwhile.ts"]]);
  isHanging = false;
  await scheduler.wait(50);
  await run(t);
  expect(requests.webhook.map(({ type }) => type)).toEqual(["exchange.completed", "exchange.updated"]);
});

it("does not forward what was erased while it waited for a retry", async () => {
  answers.webhook = refuse(503);
  const t = await paired();
  await run(t, () => requests.webhook.length === 1);
  await admin.must("DELETE", `/v1/exchanges?conversation_id=${t.conversation}`);
  advance(HOUR);
  await run(t);
  expect([counts(), await stateOf(objectOf(t))]).toEqual([[1, 1], NO_STATE]);
});

it("counts the exchanges that wait while others get through, until each is taken, erased or given up", async () => {
  advance(4 * DAY);
  const { abandoned } = await lane("webhook");
  const [taken, erased, hopeless, fine] = [await paired(), await paired(), await paired(), await paired()];
  answers.webhook = refuse(422);
  for (const [index, t] of [taken, erased, hopeless].entries())
    await run(t, () => requests.webhook.length > 2 * index + 1);
  answers.webhook = refuse(204);
  await run(fine);
  expect([await lane("webhook"), await lane("otlp")]).toMatchObject([{ waiting: 3, abandoned }, { waiting: 0 }]);

  await evictDurableObject(objectOf(taken));
  await run(taken);
  await admin.must("DELETE", `/v1/exchanges/${idOf(erased)}`);
  expect(await lane("webhook")).toMatchObject({ waiting: 1, abandoned });

  answers.webhook = refuse(422);
  await run(hopeless);
  const after = await lane("webhook");
  expect(after).toMatchObject({ waiting: 0, abandoned: abandoned + 1, last_abandoned_at: after.last_error_at });
});

it("stops counting an exchange of which nothing more is heard", async () => {
  answers.webhook = refuse(500);
  await run(await paired(), () => requests.webhook.length === 1);
  expect((await lane("webhook")).waiting).toBe(1);
  advance(2 * HOUR);
  expect((await lane("webhook")).waiting).toBe(0);
});
