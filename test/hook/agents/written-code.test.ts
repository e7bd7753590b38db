// Which lines of an edit get a fingerprint, however the agent recorded it.
import { expect, it } from "vitest";
import { editsOfCall, editsOfResult } from "../../../hook/agents/claude-code/edits.ts";
import { takeFileChange } from "../../../hook/agents/codex/items.ts";
import { editsOf } from "../../../hook/agents/cursor/edits.ts";
import { diffed, patched, replaced, written } from "../../../hook/agents/kit/edits.ts";
import { TurnBuilder } from "../../../hook/agents/kit/turn-builder.ts";
import { fingerprintLines, secretRules } from "../../../schema/lines/fingerprint.ts";
import { fitRuns, readRuns } from "../../../schema/lines/runs.ts";

const line = (letter) => letter.repeat(25);
const text = (letters) => [...letters].map(line).join("\n");
const LETTERS = new Map([..."abcdefx"].map((letter) => [fingerprintLines(line(letter), [])[0].fingerprint, letter]));
const HUNK = [
  ` ${line("a")}`,
  ` ${line("b")}`,
  `-${line("c")}`,
  `+${line("x")}`,
  ` ${line("d")}`,
  "\\ No newline at end of file",
];
const DIFF = `@@ -1,4 +1,4 @@\n${HUNK.join("\n")}\n`;
const REPLACEMENT = { old_string: text("abcd"), new_string: text("abxd") };

/** A capital is an unchanged neighbour. */
function runsOf(tell) {
  const turn = new TurnBuilder(
    { agent: "codex", generation_id: "g", conversation_id: "c", origin: "user", cwd: "/shop" },
    0,
  );
  if (typeof tell === "function") tell(turn);
  else turn.edit([tell].flat());
  const spell = ({ fingerprint, isAdded }) => (LETTERS.get(fingerprint) ?? "?")[isAdded ? "toString" : "toUpperCase"]();
  const files = turn.build(true).written.fingerprints(secretRules([]));
  return Object.fromEntries(
    files.map(([path, runs]) => [
      path,
      readRuns(runs)
        .map((run) => run.map(spell).join(""))
        .join(" "),
    ]),
  );
}

it.each([
  ["a write over a file", replaced("a.ts", text("abcd"), text("abxd"))],
  ["a unified diff", diffed("a.ts", `--- a.ts\n+++ a.ts\n${DIFF}`)],
  ["a patch", patched(`*** Begin Patch\n*** Update File: a.ts\n${DIFF}*** End Patch`)],
  ["Claude Code's call", editsOfCall({ name: "MultiEdit", input: { file_path: "a.ts", edits: [REPLACEMENT] } })],
  ["Claude Code's result", editsOfResult({ toolUseResult: { filePath: "a.ts", structuredPatch: [{ lines: HUNK }] } })],
  ["Codex's change", (turn) => takeFileChange(turn, { changes: { "a.ts": { type: "update", unified_diff: DIFF } } })],
  ["Cursor's replacement", editsOf("a.ts", REPLACEMENT)],
  [
    "other line ends and indentation",
    replaced("a.ts", text("abcd"), `\uFEFF${text("abxd").replaceAll("\n", "\r\n\n\t")}`),
  ],
])("keeps the added line and its neighbours from %s", (_, edits) => {
  expect(runsOf(edits)).toEqual({ "/shop/a.ts": "BxD" });
});

it("keeps nothing of a run that is too short, or that only removes", () => {
  expect(runsOf([written("a.ts", text("a")), replaced("a.ts", text("abc"), text("ac"))])).toEqual({ "/shop/a.ts": "" });
});

it("ends a run at a secret, also one of several lines or a neighbour", () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${"MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n".repeat(3)}-----END PRIVATE KEY-----`;
  const password = 'const password = "correct-Horse-battery-9";';
  const edits = [
    written("a.ts", `${text("ab")}\n${key}\n${text("cd")}`),
    replaced("b.ts", password, `${password}\n${text("ef")}`),
  ];
  expect(runsOf(edits)).toEqual({ "/shop/a.ts": "ab cd", "/shop/b.ts": "ef" });
});

it("has a hash that never changes, since it is stored", () => {
  expect(fingerprintLines("  return total;\n", [])).toEqual([
    { fingerprint: "Hyi86", characters: 12 },
    { fingerprint: "", characters: 0 },
  ]);
});

it("cuts a generated file before a small one", () => {
  const fitted = fitRuns(
    [
      ["large", "x".repeat(1000)],
      ["small", "y".repeat(20)],
    ],
    100,
  );
  expect([fitted, fitRuns(fitted, 100)]).toEqual(
    Array(2).fill([
      ["small", "y".repeat(20)],
      ["large", "x".repeat(70)],
    ]),
  );
});
