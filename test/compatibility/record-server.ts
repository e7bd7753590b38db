// Records a server's stored state, export and OpenAPI document. record.ts runs this.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { ROOT, removeDir, Server } from "../support/server.ts";
import { turn, usage } from "../support/turn.ts";

const [folder] = process.argv.slice(2);
const server = await Server.start({}, { command: [process.execPath, join(ROOT, "test/chaos/serve.ts")] });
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

const expected = { token: laptop.token, events, exchange: await server.stored(stored.id) };
const files = {
  "expected.json": `${JSON.stringify(expected, null, 2)}\n`,
  "export.ndjson": (await server.exportPages()).join(""),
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
