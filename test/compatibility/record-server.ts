// Records a server's stored state, export and OpenAPI document. record.ts runs this.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fingerprintLines } from "../../schema/lines/fingerprint.ts";
import { writeRun } from "../../schema/lines/runs.ts";
import { startProvider } from "../support/provider.ts";
import { ROOT, removeDir, Server } from "../support/server.ts";
import { turn, usage } from "../support/turn.ts";

const REPO = "git.example.com/acme/shop";
const CODE = "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}";
const run = writeRun(fingerprintLines(CODE, []).map((line) => ({ ...line, isAdded: true })));

const PAST_TURN = {
  hook_event_name: "turnlogTurnDetails",
  ...{ agent: "claude-code", generation_id: "past", conversation_id: "past-chat", workspace_roots: ["/trees/fix"] },
  checkout: { root: "/trees/fix", project: "shop", repo: REPO, branch: "fix/cart" },
  fingerprints: { source: "transcript", masks: "", files: [["cart.ts", run]] },
  transcript: {
    ...{ generation_id: "past", origin: "user", prompts: ["Why is the discount off?"], model: "claude-sonnet-4-5" },
    messages: ["Looking at the rounding.", "Done."].map((text, index) => ({
      text,
      ends_stop: index > 0,
      iteration: 0,
    })),
    usage: { input_tokens: 900, output_tokens: 70, cache_read_tokens: 800, cache_write_tokens: 50 },
    files_edited: ["/trees/fix/cart.ts"],
    ...{ started_at: "2025-12-01T10:00:00Z", ended_at: "2025-12-01T10:00:20Z", stop_status: "completed" },
  },
};
/** Later releases must give these the same answers. */
const QUESTIONS = [
  "/v1/exchanges?q=rounding",
  "/v1/exchanges?file=cart.ts&repo=git.example.com/acme/shop",
  "/v1/stats?until=2025-12-31&tz=Asia/Tokyo",
  "/v1/people",
  "/v1/shares",
  "/v1/tokens?user=ann@example.com",
  "/v1/laptops?user=boss@example.com",
  "/v1/audit?action=sign_in",
];

const [folder] = process.argv.slice(2);
const provider = await startProvider();
const server = await Server.start(provider.settings, {
  command: [process.execPath, join(ROOT, "test/chaos/serve.ts")],
});
const laptop = await server.mint("ingest", "dev@example.com");
const [stored, erased, pending] = ["stored", "erased", "pending"].map((id) =>
  turn({ generation_id: id, conversation_id: "chat" }),
);
const events = [
  stored.prompt("Why does fetchInvoiceTotal fail? 连接 password=hunter2", {
    attachments: [{ type: "file", file_path: "/a.ts" }],
    mood: "calm",
  }),
  stored.edit("/b.ts"),
  stored.event("postToolUse", { tool_name: "Grep", tool_use_id: "call", duration: 1.5 }),
  stored.delegation(),
  stored.response("First, the Résumé.", usage(1, 1)),
  stored.response("Second.", usage(900, 40)),
  stored.stop(),
  stored.event("turnlogLoopDecision", {
    rule: "until",
    action: "end",
    reason: "promise_made",
    detail: "The promise was made.",
  }),
];
for (const [index, event] of events.entries()) await laptop.sendAll([event], { at: `2026-01-01T10:00:0${index}Z` });
await laptop.sendAll(erased.pair());
await server.must("DELETE", `/v1/exchanges/${(await server.stored(erased.id)).id}`);
await laptop.sendAll([pending.prompt("Still waiting."), pending.edit("/c.ts")], { at: "2026-01-02T10:00:00Z" });

const historian = await server.mint("ingest", "ann@example.com");
await historian.must("POST", "/v1/backfill", { turns: [PAST_TURN] });
const { headers } = await provider.signIn(server.url, "boss@example.com");
const code = await server.as(null).must("POST", "/auth/device", { machine: "desk" });
await server.as(null).call("POST", `/v1/enrolments/${code.user_code}`, { approve: true }, headers);
await server.as(null).must("POST", "/auth/device/token", { device_code: code.device_code });
await server.must("PUT", "/v1/people/ann@example.com", { role: "analyst" });
await server.must("POST", "/v1/shares", { repo: REPO, of: "everyone", with: ["ann@example.com"] });
await server.must("DELETE", "/v1/people/left@example.com");
await provider.stop();

const answers = {};
for (const path of QUESTIONS) answers[path] = await server.get(path);
const expected = { token: laptop.token, events, exchange: await server.stored(stored.id), answers, code: CODE };
const files = {
  "expected.json": `${JSON.stringify(expected, null, 2)}\n`,
  "export.ndjson": (await server.exportPages("?user=dev@example.com")).join(""),
  "backup.ndjson": (await server.exportPages("?full=true")).join(""),
  "openapi.json": `${JSON.stringify(await server.get("/openapi.json"), null, 1)}\n`,
};
await server.get("/chaos/store/down");
await laptop.sendAll([pending.delegation({ task: "Held while the store was down" })], { at: "2026-01-02T10:00:01Z" });
await server.kill();

const data = join(server.stateDir, "data");
for (const path of readdirSync(data, { recursive: true }).filter((name) => /^d[1o].*\.sqlite$/.test(name))) {
  const target = join(folder, "state/data", path);
  mkdirSync(dirname(target), { recursive: true });
  new DatabaseSync(join(data, path)).prepare("VACUUM INTO ?").run(target);
}
for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
removeDir(server.stateDir);
