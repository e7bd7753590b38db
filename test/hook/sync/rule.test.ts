// The rule for what may leave the laptop, and the records that it goes by.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { TurnBuilder } from "../../../hook/agents/kit/turn-builder.ts";
import { exclusionsOf } from "../../../hook/sync/exclusions.ts";
import { judgeTurns } from "../../../hook/sync/privacy.ts";
import { homeAt } from "../../../hook/system/home.ts";
import { endPause, noteUnrecorded, readPauses } from "../../../hook/system/pauses.ts";
import { removeDir, scratchDir } from "../../support/server.ts";

const scratch = fs.realpathSync(scratchDir());
afterAll(() => removeDir(scratch));
const [open, acme] = [join(scratch, "open"), join(scratch, "clients/acme")];

/** A finished turn of a history, from one second to another. */
function turn(id, origin, [from, to], { folders = [], isComplete = true, ...fields } = {}) {
  const facts = { agent: "codex", generation_id: id, conversation_id: "chat", origin, hooks_know_id: true };
  const cwd = "cwd" in fields ? fields.cwd : open;
  const built = new TurnBuilder({ ...facts, cwd }, from * 1000).build(true);
  const logged = { id, historyId: id, origin, from: from * 1000, startedBy: from * 1000, to: to * 1000, hooks: null };
  return { logged, read: { turn: { ...built, prompts: ["Go on"], ...fields } }, folders, isComplete };
}

function verdictsOn(cases, { globs = [join(scratch, "clients/**")], pauses = [], excludedIds = [] } = {}) {
  return judgeTurns({ agent: "codex", id: "chat" }, cases, {
    exclusions: exclusionsOf(globs),
    excludedTurns: { has: (_agent, id) => excludedIds.includes(id) },
    pauses: pauses.map(([from, to]) => ({ from: from * 1000, to: to * 1000 })),
  });
}

describe("exclusions", () => {
  const verdictOn = (fields, settings) => verdictsOn([turn("one", "user", [0, 1], fields)], settings)[0];

  test("cover a turn by its folders, its edits, a deleted worktree and what was excluded live", () => {
    const git = (...args) =>
      execFileSync("git", ["-C", acme, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", ...args]);
    fs.mkdirSync(acme, { recursive: true });
    git("init", "-q");
    git("commit", "-q", "--allow-empty", "-m", "Start");
    git("remote", "add", "origin", "git@example.com:acme/app.git");
    for (const name of ["kept", "deleted"]) git("worktree", "add", "-q", join(scratch, name));
    fs.rmSync(join(scratch, "deleted"), { recursive: true });
    for (const fields of [
      { cwd: acme },
      { cwd: join(scratch, "kept") },
      { cwd: join(scratch, "deleted/src") },
      { cwd: join(scratch, ".codex/worktrees/1a2b/acme") },
      { repo: "example.com/acme/app" },
      { files_edited: [join(acme, "a.ts")] },
      { attachments: [{ type: "file", file_path: join(acme, "a.ts") }] },
      { cwd: null, folders: [open, acme] },
    ]) {
      expect(verdictOn(fields), JSON.stringify(fields)).toBe("excluded");
    }
    expect(verdictOn({}, { globs: [], excludedIds: ["one"] })).toBe("excluded");
    expect(verdictOn({ repo: "example.com/open/app" })).toBe("allowed");
  });

  test("keep back a turn whose folder is unknown, and one whose edits are not known yet", () => {
    const doubtful = [{ cwd: null }, { isComplete: false }];
    expect(doubtful.map((fields) => verdictOn(fields))).toEqual(["unknown_workspace", "undecided"]);
    expect(doubtful.map((fields) => verdictOn(fields, { globs: [] }))).toEqual(["allowed", "allowed"]);
    expect(verdictOn({ cwd: null, folders: [open] })).toBe("allowed");
  });

  test.each(["parent", "child"])("cover a turn with its subagent and its notice, when the %s was there", (there) => {
    const place = (id) => (id === there ? { files_edited: [join(acme, "a.ts")] } : {});
    const cases = [
      turn("before", "user", [0, 5]),
      turn("parent", "user", [10, 20], place("parent")),
      turn("child", "subagent", [12, 40], place("child")),
      turn("after", "user", [30, 35]),
      turn("notice", "system", [41, 42]),
    ];
    expect(verdictsOn(cases)).toEqual(["allowed", "excluded", "excluded", "allowed", "excluded"]);
  });
});

describe("pauses", () => {
  const cases = [turn("parent", "user", [10, 20]), turn("child", "subagent", [15, 18]), turn("next", "user", [30, 35])];

  test.each([
    { pause: [9, 11], verdicts: ["paused", "paused", "allowed"] },
    { pause: [19, 21], verdicts: ["partly_paused", "partly_paused", "allowed"] },
    { pause: [21, 29], verdicts: ["allowed", "allowed", "allowed"] },
    { pause: [29, Infinity], verdicts: ["allowed", "allowed", "paused"] },
  ])("from second $pause.0 keep back what they touch, and what that led to", ({ pause, verdicts }) => {
    expect(verdictsOn(cases, { globs: [], pauses: [pause] })).toEqual(verdicts);
  });

  function newHome() {
    const home = homeAt(fs.mkdtempSync(join(scratch, "home-")));
    fs.mkdirSync(home.root, { recursive: true });
    return home;
  }

  test("are known by their file while they last, and by the record afterwards", () => {
    const home = newHome();
    const from = Date.parse("2026-03-02T10:00:00Z");
    fs.writeFileSync(home.paused, "");
    fs.utimesSync(home.paused, new Date(from), new Date(from));
    expect(readPauses(home).known).toEqual([{ from, to: Infinity }]);
    endPause(home);
    noteUnrecorded(home, from - 5);
    const known = [{ from, to: expect.closeTo(Date.now(), -6) }];
    expect(readPauses(home)).toEqual({ known, unrecordedUntil: from - 5, damagedAt: null });
  });

  const LINE = "2026-03-02T10:00:00.000Z 2026-03-02T10:45:00.000Z";

  test.each([`\uFEFF${LINE}\r\n\r\n`, `  ${LINE.replace(" ", "\t")} `])(
    "are read as an editor saves them: %j",
    (text) => {
      const home = newHome();
      fs.writeFileSync(home.pauses, text);
      expect(readPauses(home)).toMatchObject({
        known: [{ from: Date.parse("2026-03-02T10:00:00Z") }],
        damagedAt: null,
      });
    },
  );

  test.each(["", "\0\0\0", LINE.slice(0, 30), LINE.split(" ").reverse().join(" ")])(
    "stay in doubt after the record became %j, even through a later pause",
    (text) => {
      const home = newHome();
      fs.writeFileSync(home.pauses, text);
      expect(readPauses(home).damagedAt).not.toBeNull();
      fs.writeFileSync(home.paused, "");
      endPause(home);
      expect(readPauses(home).damagedAt).not.toBeNull();
    },
  );
});
