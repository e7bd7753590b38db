import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { register, unregister } from "../../hook/agents/kit/hook-entries.ts";

const own = (event) => ({ command: `. '/home/dev/.turnlog/bin/hook.sh' ${event}`, timeout: 10 });
const ENTRIES = { stop: own("stop"), beforeSubmitPrompt: own("prompt") };

function isSubsequence(part, whole) {
  let found = 0;
  for (const character of whole.split("")) if (character === part[found]) found++;
  return found === part.length;
}

function expectCleanRoundTrip(original) {
  const { text, created } = register(original, ENTRIES, { version: 1 });
  const errors = [];
  const [before, after] = [parse(original), parse(text, errors, { allowTrailingComma: true })];
  expect(errors).toEqual([]);
  const lists = Object.entries(ENTRIES).map(([event, entry]) => [event, [...(before.hooks?.[event] ?? []), entry]]);
  expect(after).toEqual({ version: 1, ...before, hooks: { ...before.hooks, ...Object.fromEntries(lists) } });
  expect(isSubsequence(original, text)).toBe(true);
  expect(register(text, ENTRIES, { version: 1 })).toEqual({ text, created: [] });
  return { text, restored: unregister(text, created) };
}

describe("registering only adds text, and unregistering gives back every byte of", () => {
  test.for([
    ["an empty object", "{}\n"],
    ["one line", '{"version":1,"hooks":{"stop":[{"command":"x"}]}}'],
    ["one line with spaces", '{ "version": 1, "hooks": { "stop": [ { "command": "x" } ] } }'],
    ["empty members", '{\n  "hooks": {\n    "stop": []\n  },\n  "version": 1\n}\n'],
    ["tabs and CRLF", '{\r\n\t"hooks": {\r\n\t\t"stop": [\r\n\t\t\t{"command": "x"}\r\n\t\t]\r\n\t}\r\n}\r\n'],
    ["trailing commas", '{\n  "hooks": {\n    "stop": [\n      {"command": "x"},\n    ],\n  },\n}'],
    ["comments", '// top\n{\n  "theme": "dark" // why\n  /* end */\n}\n// bottom'],
    ["a list of comments", '{\n  "hooks": {\n    "stop": [\n      // none yet\n    ]\n  }\n}'],
    ["a repeated member", '{"hooks": {"stop": []}, "hooks": {}}'],
  ])("%s", ([_, original]) => expect(expectCleanRoundTrip(original).restored).toBe(original));

  test("any settings, however they are indented", async () => {
    const list = fc.array(fc.record({ command: fc.string() }), { maxLength: 2 });
    const hooks = fc.record({ stop: list, afterFileEdit: list }, { requiredKeys: [] });
    const settings = fc.record({ version: fc.constant(1), hooks, theme: fc.string() }, { requiredKeys: [] });
    await fc.assert(
      fc.property(
        settings,
        fc.constantFrom("", "  ", "    ", "\t"),
        fc.constantFrom("\n", "\r\n"),
        (value, step, end) => {
          const original = `${JSON.stringify(value, null, step)}\n`.replaceAll("\n", end);
          const { text, restored } = expectCleanRoundTrip(original);
          expect(restored).toBe(original);
          if (step)
            expect(text).toBe(
              `${JSON.stringify(JSON.parse(text), null, /^[ \t]+/m.exec(original)?.[0] ?? 2)}\n`.replaceAll("\n", end),
            );
        },
      ),
      { seed: 7, numRuns: 300 },
    );
  });
});

test("comments between any two tokens survive", async () => {
  const tokens = '{ "a" : 1 , "hooks" : { "stop" : [ { "command" : "x" } ] , "beforeSubmitPrompt" : [ ] } }'.split(" ");
  const gap = fc.constantFrom("", " ", "\n", "/* , ] */", " // , }\n", "\n\t// x\r\n");
  await fc.assert(
    fc.property(fc.array(gap, { minLength: tokens.length, maxLength: tokens.length }), (gaps) => {
      const original = tokens.map((token, index) => token + gaps[index]).join("");
      const { restored } = expectCleanRoundTrip(original);
      expect(restored.replace(/\s/g, "")).toBe(original.replace(/\s/g, ""));
      expect(parse(restored)).toEqual(parse(original));
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("an old entry is upgraded where it stands, and its doubles go", () => {
  const hooks = {
    stop: [own("old"), { command: "x" }],
    beforeSubmitPrompt: [own("a"), own("b")],
    postToolUse: [own("c")],
  };
  const { text } = register(JSON.stringify({ hooks }, null, 2), ENTRIES);
  const expected = {
    stop: [ENTRIES.stop, { command: "x" }],
    beforeSubmitPrompt: [ENTRIES.beforeSubmitPrompt],
    postToolUse: [],
  };
  expect(text).toBe(JSON.stringify({ hooks: expected }, null, 2));
});

test("hooks that were added since stay, with the version that they need", () => {
  const { text, created } = register("{}", { Stop: { hooks: [own("stop")] } }, { version: 1 });
  const settings = JSON.parse(text);
  settings.hooks.Stop[0].hooks.push({ command: "x" });
  expect(JSON.parse(unregister(JSON.stringify(settings), created))).toEqual({
    version: 1,
    hooks: { Stop: [{ hooks: [{ command: "x" }] }] },
  });
});
