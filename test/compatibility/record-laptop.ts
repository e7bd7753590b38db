// Records the home folder /home/dev, in the middle of two loops and an outage. record.ts runs this.
import { cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeLogin } from "../../cli/laptop/login/saved.ts";
import { addIncoming } from "../../hook/spool/incoming.ts";
import { page, problem, StandIn } from "../hook/stand-in.ts";
import { Chat } from "../hook/sync/chat.ts";
import { eventually, Laptop } from "../support/laptop.ts";

const [folder] = process.argv.slice(2);
const server = await Object.assign(new StandIn(), { port: 48787 }).up();
const laptop = new Laptop({ homeName: "/home/dev" });
const api = join(laptop.home, "api");
mkdirSync(api);
laptop.write(".claude/settings.json", '{ "theme": "dark" }\n');
await laptop.install(server, "--agent", "cursor,claude-code", "--user", "dev@example.com", "--exclude", "~/secret");
writeLogin(laptop.files, {
  url: server.url,
  token: server.token,
  user: "dev@example.com",
  expires_at: "2100-01-01T00:00:00Z",
});
await laptop.must("pause");
await laptop.must("resume");

server.answer = () => problem(422, "missing_generation_id");
await laptop.fire(
  { hook_event_name: "UserPromptSubmit", cwd: laptop.workspace, prompt: "A prompt without an id" },
  { agent: "claude-code" },
);
const event = (hook_event_name, fields) => ({
  ...{ hook_event_name, conversation_id: "chat", generation_id: "one", workspace_roots: [laptop.workspace] },
  ...fields,
});
await laptop.fire(
  event("beforeSubmitPrompt", {
    conversation_id: "secret",
    generation_id: "hush",
    prompt: "Hush",
    workspace_roots: [join(laptop.home, "secret")],
  }),
);
await laptop.idle();

server.answer = () => page(502);
await laptop.must("loop", "until", "--promise", "DONE", "--max", "3");
await laptop.must("loop", "learn", "--turns", "2", "--minutes", "0");
await laptop.must("loop", "review", "--subagent", "reviewer");
await laptop.fireAll([
  event("beforeSubmitPrompt", { prompt: "Fix the tests" }),
  event("afterFileEdit", { file_path: join(laptop.workspace, "cart.ts") }),
  event("afterAgentResponse", { text: "Two still fail." }),
  event("stop", { status: "completed", loop_count: 0 }),
]);
await laptop.turnlogWith({ cwd: api }, "loop", "until", "--promise", "DONE", "--max", "3", "--max-tokens", "1m");
await Object.assign(new Chat(laptop, "claude-code"), { id: "api-chat", cwd: api }).play("Fix the API", {
  id: "api-turn",
});
await eventually(() => {
  if (readdirSync(laptop.spool.pending).length > 0 || readdirSync(laptop.spool.incoming).length > 0)
    throw new Error("busy");
});
await laptop.killSender();
await server.down();
const unsent = event("afterAgentResponse", { generation_id: "other", text: "Not yet taken by a sender." });
addIncoming(laptop.spool, { agent: "cursor", event: "afterAgentResponse" }, JSON.stringify(unsent));

// `install` writes the programs and their Node anew, and the rest names processes.
const { root, bundle, nodePath, senderLock, senderPid } = laptop.files;
for (const path of [join(bundle, ".."), nodePath, senderLock, senderPid])
  rmSync(path, { recursive: true, force: true });
cpSync(root, join(folder, "turnlog"), { recursive: true });
cpSync(join(laptop.home, ".cursor/hooks.json"), join(folder, "cursor-hooks.json"));
cpSync(join(laptop.home, ".claude/settings.json"), join(folder, "claude-settings.json"));
await laptop.remove();
