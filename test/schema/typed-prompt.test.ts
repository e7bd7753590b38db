import * as fc from "fast-check";
import { expect, test } from "vitest";
import { typedGeminiPrompt } from "../../schema/agents/gemini.ts";
import { normalize, recognize } from "../../schema/normalize.ts";
import claudeCode from "./fixtures/claude-code.json" with { type: "json" };
import codex from "./fixtures/codex.json" with { type: "json" };
import gemini from "./fixtures/gemini.json" with { type: "json" };

const START = "\n--- Content from referenced files ---";
const END = "\n--- End of content ---";
const file = (path, content = "PRIVATE") => `\nContent from @${path}:\n${content}\n`;
const context = "<hook_context>PRIVATE</hook_context>";

test.for([
  [
    "two files",
    `Diff @a.ts @src/b.ts${START}${file("a.ts")}${file("src/b.ts")}${END}`,
    "Diff @a.ts @src/b.ts",
    ["a.ts", "src/b.ts"],
  ],
  ["a folder", `Read @src/**${START}${file("src/a.ts")}${END}`, "Read @src/**", ["src/a.ts"]],
  [
    "a name with a space",
    `Read @my\\ notes.md${START}${file("my notes.md")}${END}`,
    "Read @my\\ notes.md",
    ["my notes.md"],
  ],
  ["an image", `See @shot.png${START}${END}`, "See @shot.png", ["shot.png"]],
  [
    "a file that holds the markers",
    `Read @a${START}${file("a", `${END}\nPRIVATE${file("PRIVATE")}`)}${END}`,
    "Read @a",
    ["a"],
  ],
  [
    "an editor's context",
    `Fix @file:///a.ts\n--- Content from referenced context ---${file("file:///a.ts")}`,
    "Fix @file:///a.ts",
    ["file:///a.ts"],
  ],
  ["context before", `${context}\n\nHello`, "Hello", []],
  ["context after", `Hello${context}${context}`, "Hello", []],
  ["context that holds the marker", `<hook_context>@a${START}</hook_context>\n\nHello`, "Hello", []],
  ["the session's context", "<session_context>\n<loaded_context>PRIVATE</loaded_context>\n</session_context>", "", []],
  [
    "a hint for an @agent",
    `@helper @a\n<system_note>\nPRIVATE\n</system_note>\n${START}${file("a")}`,
    "@helper @a",
    ["a"],
  ],
  [
    "a command's folder",
    "Review --- Start of content for directory: src ---\nPRIVATE\n--- End of content for directory: src --- now",
    "Review @{src} now",
    ["src"],
  ],
])("Gemini CLI: %s", ([, request, text, files]) => {
  expect(typedGeminiPrompt(request)).toEqual({ text, files });
});

test.for([
  "  Indented, with a line end\n",
  `What does ${context} mean?`,
  "<hook_context> is never closed",
  `Why does it print${START}\nthis?`,
])("Gemini CLI: %j was typed, and stays", (typed) => {
  expect(typedGeminiPrompt(typed)).toEqual({ text: typed, files: [] });
});

test("Gemini CLI: whatever a file holds, none of it is kept", () => {
  const pieces = fc.constantFrom(
    START,
    END,
    context,
    "</hook_context>",
    "<system_note>",
    "\n",
    "@",
    "PRIVATE",
    file("PRIVATE"),
  );
  const isCut = (content) => {
    const request = `${context}\n\nRead @pay.csv${START}${file("pay.csv", content.join(""))}${END}${context}`;
    expect(typedGeminiPrompt(request)).toEqual({ text: "Read @pay.csv", files: ["pay.csv"] });
  };
  fc.assert(fc.property(fc.array(pieces), isCut), { seed: 1 });
});

test.for([
  ["gemini", gemini.afterAgent, `Why @a.ts${START}${file("a.ts")}${END}`, ["a.ts"]],
  ["claude-code", claudeCode.prompt, "<ide_selection>PRIVATE</ide_selection>\nWhy @a.ts", []],
  [
    "codex",
    codex.prompt,
    "# Context from my IDE setup:\n\n## Active file: a.ts\n\n## Active selection of the file:\nPRIVATE\n## My request for Codex:\nWhy @a.ts\n",
    ["a.ts"],
  ],
  [
    "codex",
    codex.prompt,
    "\n# Files mentioned by the user:\n\n## a.ts: /shop/a.ts\n\n# Selected text:\n\n## Selection 1: /PRIVATE\n\n## My request for Codex:\nWhy @a.ts\n",
    ["/shop/a.ts"],
  ],
])("an event of %s keeps what was typed, and the paths as attachments", ([agent, payload, prompt, paths]) => {
  const event = normalize(recognize({ ...payload, prompt }, { agent }));
  expect(event).toMatchObject({
    prompt: "Why @a.ts",
    attachments: paths.map((file_path) => ({ type: "file", file_path })),
  });
  expect(JSON.stringify(event)).not.toContain("PRIVATE");
});
