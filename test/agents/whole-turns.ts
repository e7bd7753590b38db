import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { commit, git } from "../hook/sync/chat.ts";
import { CLI } from "../support/server.ts";

const CONTENT = "quokka";
const lineOf = (file) => `The ${CONTENT} of ${file} is long enough to tell who wrote it.`;
const [BEFORE, AFTER] = ["before", "after"].map((name) => ({
  prompt: `Write the ${name} file`,
  commentary: `The cause is in ${name}.txt.`,
  file: `${name}.txt`,
}));

/** Two turns, each of which explains, writes a file and says only "Done.". `write` gives the agent's tool call. */
export function editingScript(write) {
  const replies = ({ commentary, file }) => [{ text: commentary, ...write(file, lineOf(file)) }, { text: "Done." }];
  return Object.fromEntries([BEFORE, AFTER].map((turn) => [turn.prompt, replies(turn)]));
}

/** With `respondsWithAll`, the agent's hook gives all that was said as the response, which leaves no commentary. */
export async function expectWholeTurns(desk, ask, install, { respondsWithAll = false } = {}) {
  const head = commit(desk.project);
  git(desk.project, "remote", "add", "origin", "https://dev:hunter2@git.example.com/acme/shop.git");
  const whole = ({ prompt, commentary, file }) => ({
    prompt,
    commentary,
    response: "Done.",
    model: desk.model.requests[0].model ?? "gemini-2.5-flash",
    usage: desk.model.usage[prompt],
    files_edited: [join(desk.project, file)],
    repo: "git.example.com/acme/shop",
  });

  await ask(BEFORE.prompt);
  await install();
  await ask(AFTER.prompt);
  expect([BEFORE, AFTER].filter(({ file }) => existsSync(join(desk.project, file)))).toHaveLength(2);
  const inResponse = respondsWithAll && { commentary: null, response: `${AFTER.commentary}\nDone.` };
  const live = { ...whole(AFTER), branch: "main", head, ...inResponse };
  expect(await desk.exchanges()).toMatchObject([live]);

  await desk.turnlog("backfill");
  const exchanges = await desk.exchanges();
  expect(exchanges).toMatchObject([whole(BEFORE), live]);
  expect(JSON.stringify(exchanges)).not.toMatch(new RegExp(`${CONTENT}|hunter2`));

  const reading = [`TURNLOG_URL=${desk.server.url}`, `TURNLOG_TOKEN=${desk.server.token}`];
  for (const { file, prompt } of [BEFORE, AFTER]) {
    const answer = await desk.run("env", ...reading, process.execPath, CLI, "why", `${file}:1`, "--json");
    expect(JSON.parse(answer)).toMatchObject({ evidence: "line", exchanges: [{ prompt }] });
  }
}
