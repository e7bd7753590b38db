// What the readers tell of each call's price, and of the agent's own figure.
import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { expect, it } from "vitest";
import { LISTED_MODEL } from "../../../hook/agents/claude-code/costs.ts";
import { codexHeader, codexRecords } from "../../support/transcript-records.ts";
import { homeOf, turnNumber } from "./home.ts";

const FOLDER = ".claude/projects/shop";
const NEW = "claude-newest-9";

/** A prompt at this minute, and a reply for each call. */
function turn(minute, calls, more = {}) {
  const shared = { sessionId: "main", cwd: "/shop", timestamp: `2026-03-02T10:0${minute}:00Z`, ...more };
  const replies = calls.map(([model, input_tokens, usage], index) => ({
    ...{ ...shared, type: "assistant", uuid: `${minute}-${index}` },
    message: {
      ...{ id: `${minute}-${index}`, model, content: [{ type: "text", text: "Yes." }] },
      usage: { input_tokens, output_tokens: 0, ...usage },
    },
  }));
  return [{ ...shared, type: "user", uuid: `${minute}`, message: { content: `Question ${minute}` } }, ...replies];
}

const costState = (model, inputTokens, costUSD, more) => ({
  ...{ type: "cost-state", sessionId: "main", ...more },
  modelUsage: { [model]: { inputTokens, outputTokens: 0, costUSD } },
});

async function partsOf(records, subagent) {
  const home = homeOf("claude-code");
  home.put(`${FOLDER}/main.jsonl`, records.flat());
  if (subagent) home.put(`${FOLDER}/main/subagents/agent-a.jsonl`, subagent);
  const { turns } = await home.backfill();
  return turns.sort((a, b) => a.started_at.localeCompare(b.started_at)).map(({ usage_by_model }) => usage_by_model);
}

const figuresOf = async (...given) => (await partsOf(...given)).map(([part]) => part.agent_cost_usd);

it("tells Claude Code's calls apart by model, speed and size", async () => {
  const calls = [
    ["opus", 1000, { speed: "standard" }],
    ["opus", 2000],
    ["opus", 200_000],
    ["opus", 200_001],
    ["opus", 10, { speed: "fast" }],
    ["haiku", 20],
  ];
  const [parts] = await partsOf([turn(1, calls)]);
  expect(parts.map((part) => [part.model, part.tier, part.context_over, part.input_tokens])).toEqual([
    ["opus", null, 0, 3000],
    ["opus", null, 128_000, 200_000],
    ["opus", null, 200_000, 200_001],
    ["opus", "fast", 0, 10],
    ["haiku", null, 0, 20],
  ]);
});

it("counts an advisor once, and does not take the calls around it for one large call", async () => {
  const own = { type: "message", input_tokens: 90_000 };
  const iterations = [own, { type: "advisor_message", model: "opus", input_tokens: 500, output_tokens: 5 }, own];
  const records = turn(1, [["sonnet", 180_000, { iterations }]]);
  expect(await partsOf([records, { ...records[1], uuid: "next block" }])).toMatchObject([
    [
      { model: "sonnet", input_tokens: 180_000, context_over: 0 },
      { model: "opus", input_tokens: 500, output_tokens: 5 },
    ],
  ]);
});

it("spreads Claude Code's figure over its turns and its subagents'", async () => {
  const records = [turn(1, [[NEW, 1000]]), turn(3, [[NEW, 3000]]), costState(NEW, 8000, 8), turn(4, [[NEW, 1]])];
  const subagent = turn(2, [[NEW, 4000]], { isSidechain: true, agentId: "a" });
  expect(await figuresOf(records, subagent)).toEqual([1, 4, 3, null]);
});

it.each([
  ["goes on from the last", [4000, 7]],
  ["begins again", [500, 1]],
])("gives a resumed conversation's turns their own share of a figure that %s", async (_, second) => {
  const first = costState(NEW, 1000, 1);
  const records = [turn(1, [[NEW, 1000]]), first, first, turn(2, [[NEW, 500]]), costState(NEW, ...second)];
  expect(await figuresOf(records)).toEqual([1, 1]);
});

it.each([
  [`${NEW}[1m]`, {}, 2],
  [`us.anthropic.${NEW}-v1:0`, {}, 2],
  [NEW, { hasUnknownModelCost: true }, null],
  ["claude-other-9", {}, null],
])("takes a figure for %s with %j as %s", async (name, more, dollars) => {
  expect(await figuresOf([turn(1, [[NEW, 1000]]), costState(name, 1000, 2, more)])).toEqual([dollars]);
});

it("passes over the figure only for models that have a list price", () => {
  const listed = findProvider({ providerId: "anthropic" }).models.map(({ id }) => id);
  const sizes = ["opus", "sonnet", "haiku", "fable"];
  const versions = [4, 5, 6].flatMap((major) => [
    major,
    ...Array.from({ length: 10 }, (_, minor) => `${major}-${minor}`),
  ]);
  const names = [...listed, ...sizes.flatMap((size) => versions.map((version) => `claude-${size}-${version}`))];
  const passedOver = names.filter((name) => LISTED_MODEL.test(name));
  expect(passedOver).toContain("claude-opus-4-8");
  expect(passedOver.filter((name) => !calcPrice({}, name))).toEqual([]);
});

it("keeps Codex's provider, and its tier until that is changed", () => {
  const home = homeOf("codex");
  const session = { conversation: "thread" };
  const tier = (service_tier) => ({
    type: "event_msg",
    payload: { type: "thread_settings_applied", thread_settings: { service_tier } },
  });
  const [first, second, third, fourth] = [1, 2, 3, 4].map((n) => codexRecords(turnNumber(n), session));
  home.put(".codex/archived_sessions/rollout-2026-01-01T00-00-00-thread.jsonl", [
    codexHeader(session, { model_provider: "amazon-bedrock" }),
    ...[...first, ...second.toSpliced(1, 0, tier("priority")), ...third, tier("default"), ...fourth],
  ]);
  expect(home.finishedTurns().map(({ usage_by_model: [part] }) => [part.provider, part.tier])).toEqual(
    [null, "priority", "priority", null].map((name) => ["amazon-bedrock", name]),
  );
});
