// `turnlog run` as the first and last process of a PID namespace, as in a container: nothing outlives it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit } from "../hook/sync/chat.ts";
import { CLI, ROOT } from "../support/server.ts";
import { ANSWER, Desk, ONE_TURN, QUESTION } from "./desk.ts";

const CONTAINER = ["unshare", "--pid", "--fork", "--mount-proc"];

test.for([
  ["with its hooks", ["--permission-mode", "acceptEdits"]],
  ["with --bare, which runs no hook", ["--bare", "--permission-mode", "acceptEdits"]],
])("Claude Code's turn is whole %s", async ([, flags]) => {
  const edit = { tool: "Edit", input: { file_path: "a.txt", old_string: "", new_string: "x" } };
  const desk = await Desk.open({ [QUESTION]: [{ text: "Looking.", ...edit }, { text: ANSWER }] });
  Object.assign(desk.env, { ANTHROPIC_BASE_URL: desk.model.url, ANTHROPIC_API_KEY: "made-up" });
  Object.assign(desk.env, { TURNLOG_URL: desk.server.url, TURNLOG_INGEST_TOKEN: desk.laptop.token });
  desk.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
  const head = commit(desk.project);
  const printed = await desk.run(...CONTAINER, process.execPath, CLI, "run", "--", "claude", ...flags, "-p", QUESTION);
  expect(printed).toBe(`${ANSWER}\n`);
  expect(await desk.server.list({ status: "all" })).toMatchObject([
    {
      ...{ prompt: QUESTION, commentary: "Looking.", response: ANSWER, stop_status: "completed" },
      ...{ usage: desk.model.usage[QUESTION], files_edited: [join(desk.project, "a.txt")], head },
    },
  ]);
});

test("the manual's managed hooks capture where users' hooks are blocked", async () => {
  const desk = await Desk.open(ONE_TURN);
  Object.assign(desk.env, { ANTHROPIC_BASE_URL: desk.model.url, ANTHROPIC_API_KEY: "made-up" });
  desk.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
  await desk.install("claude-code");
  const [, managed] = /```json\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/fleet.md"), "utf8"));
  // Only this command sees the scratch folder in the place of /etc.
  const withEtc = ["unshare", "--mount", "sh", "-c", 'mount --bind ~/etc /etc && exec "$@"', "sh"];
  for (const [settings, turns] of [
    ['{"allowManagedHooksOnly": true}', 0],
    [managed, 1],
  ]) {
    desk.write("etc/claude-code/managed-settings.json", settings);
    await desk.run(...withEtc, "claude", "-p", QUESTION);
    expect(await desk.exchanges()).toHaveLength(turns);
  }
});
