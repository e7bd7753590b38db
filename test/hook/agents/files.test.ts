import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { agentNamed } from "../../../hook/agents/index.ts";
import { claudeCodeRecords } from "../../support/transcript-records.ts";
import { writeHistory, writeInto } from "../../support/transcripts.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

it.each([
  ["claude-code", "CLAUDE_CONFIG_DIR", ".claude"],
  ["codex", "CODEX_HOME", ".codex"],
  ["gemini", "GEMINI_CLI_HOME", ""],
])("finds %s's files where %s says, and in the usual place", (agent, variable, folder) => {
  const [usual, moved] = [homeOf(agent), homeOf(agent)];
  const paths = [usual, moved].map((home) => home.write([turnNumber(1)]).name);
  const places = { home: usual.path, env: { [variable]: join(moved.path, folder) }, registered: [] };
  expect(
    agentNamed(agent)
      .history.list(places)
      .sources.map(({ name }) => name)
      .sort(),
  ).toEqual(paths.sort());
});

it.skipIf(process.platform === "win32")("vouches only for regular files in the agent's own folder", () => {
  const home = homeOf("claude-code");
  const transcript = home.write([turnNumber(1)]);
  const beside = (name) => join(dirname(transcript.name), name);
  const outside = writeInto(home.path, "notes/diary.jsonl", readFileSync(transcript.name));
  symlinkSync(outside, beside("link.jsonl"));
  symlinkSync(dirname(outside), beside("../linked"));
  execFileSync("mkfifo", [beside("fifo.jsonl")]);
  const others = [
    ".claude/history.jsonl",
    ".claude/projects/shop/memory/notes.jsonl",
    ".claude/projects-old/shop/a.jsonl",
  ];
  const foreign = [outside, beside("link.jsonl"), beside("../linked/diary.jsonl"), beside("fifo.jsonl"), "a.jsonl"];
  foreign.push(
    `${dirname(transcript.name)}/../../../notes/diary.jsonl`,
    ...others.map((path) => writeInto(home.path, path, "{}")),
  );
  expect(home.locate("conversation-1", ...foreign)).toEqual([]);
  expect(home.locate("later", beside("later.jsonl"))).toBe("missing");
  expect(home.list().sources).toEqual([transcript]);
  expect(
    home
      .list()
      .leftOut.map(({ path }) => path)
      .sort(),
  ).toEqual([beside("link.jsonl"), beside("../linked")].sort());

  rmSync(transcript.name);
  expect(home.read(transcript).problem).toBe("missing");
  execFileSync("mkfifo", [transcript.name]);
  expect(home.read(transcript).problem).toBe("unreadable");
});

it("keeps a prompt and an edit whose lines are huge", () => {
  const home = homeOf("claude-code");
  const steps = [{ edit: "a.ts", output: '€"\u0001\\'.repeat(250_000) }, { text: "Done." }];
  const records = claudeCodeRecords(turnNumber(1, { steps }), { conversation: "c" });
  records[0].message.content.unshift({ type: "image", source: { data: "A".repeat(9_000_000) } });
  const {
    turns: [turn],
    omissions,
  } = home.read(home.put(".claude/projects/shop/c.jsonl", records));
  expect(turn).toMatchObject({ prompts: ["Question 1"], files_edited: [expect.stringContaining("a.ts")] });
  expect([answersOf(turn), omissions]).toEqual([["Done."], []]);
});

it("keeps the latest messages of a turn that says too much", () => {
  const home = homeOf("claude-code");
  home.write([turnNumber(1, { steps: [..."abcdefghij"].map((letter) => ({ text: letter.repeat(900_000) })) })]);
  const [turn] = home.turns();
  expect([turn.messages_dropped, turn.messages.map(({ text }) => text[0]).join("")]).toEqual([true, "cdefghij"]);
});

it("reads a file with a byte order mark, Windows's line ends and no last one", () => {
  const home = homeOf("claude-code");
  const { name: path } = home.write([turnNumber(1), turnNumber(2)]);
  const told = () => home.turns().map(({ cursor, ...turn }) => turn);
  const before = told();
  writeFileSync(path, `\uFEFF${readFileSync(path, "utf8").trim().replaceAll("\n", "\r\n")}`);
  expect(told()).toEqual(before);
});

it("takes the last turn of a file that has long been still as over", () => {
  const home = homeOf("claude-code");
  const { name: path } = home.write([turnNumber(1)], { isOld: true });
  expect(home.turns()).toMatchObject([{ finished: false }]);
  utimesSync(path, 1, 1);
  expect(home.turns()).toMatchObject([{ finished: true, stop_status: "completed" }]);
});

it.each(["claude-code", "codex", "gemini"])("finds every turn and token of a made-up history of %s", (agent) => {
  const home = homeOf(agent);
  const written = writeHistory(home.path, { bytes: 2_000_000, agents: [agent] });
  const turns = home.turns();
  expect(turns).toHaveLength(written.turns);
  expect(turns.reduce((sum, { usage }) => sum + usage.output_tokens, 0)).toBe(written.calls * 50);
});
