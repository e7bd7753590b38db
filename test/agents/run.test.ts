// `turnlog run` as the first and last process of a PID namespace, as in a container: nothing outlives it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit } from "../hook/sync/chat.ts";
import { CLI } from "../support/server.ts";
import { ANSWER, Desk, QUESTION } from "./desk.ts";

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
