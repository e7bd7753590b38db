import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decode } from "../../../schema/decode.ts";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { Problem } from "../../../schema/problem.ts";
import { normalizePath } from "../../../schema/workspace.ts";

const utf8 = (text) => new TextEncoder().encode(text);
const MARK = "\uFEFF";
const nested = (levels) => `{"a":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;

function codeOf(work) {
  try {
    work();
    return null;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return error.code;
  }
}

describe("decoding", () => {
  it.each([
    ["marks and a line end", utf8(`${MARK}${MARK}{"p":"é"}\r\n`), "é", []],
    ["a second mark that was itself misread", utf8(`${MARK}ï»¿{"p":"a"}`), "a", []],
    ["UTF-16, little-endian", Buffer.from(`${MARK}{"p":"🙂"}`, "utf16le"), "🙂", []],
    ["UTF-16, big-endian", Buffer.from(`${MARK}{"p":"🙂"}`, "utf16le").swap16(), "🙂", []],
    ["Windows-1252 damage", utf8(`${MARK}{"p":"cafÃ© â€” ðŸ™‚ Ã\u0081"}`), "café — 🙂 Á", ["encoding_repaired"]],
    ["such damage without a mark, which is a question about it", utf8('{"p":"cafÃ©"}'), "cafÃ©", []],
    ["such damage beside sound text", utf8(`${MARK}{"p":"cafÃ© 中"}`), "cafÃ© 中", []],
    ["a lost quote before a member", utf8(`${MARK}{"p":"鍚?,"n":"why?"}`), "鍚", ["damaged_text"]],
    ["lost quotes in a list and at the end", utf8(`${MARK}{"r":["鍚?,"鍚?],"p":"a?, 鍚?}`), "a?, 鍚", ["damaged_text"]],
    [
      "bytes that are not UTF-8",
      Uint8Array.from([...utf8('{"p":"a'), 0xe9, ...utf8('"}')]),
      "a\uFFFD",
      ["damaged_text"],
    ],
    ["a replacement character that was typed", utf8('{"p":"\uFFFD"}'), "\uFFFD", []],
    ["brackets in a string", utf8(`{"p":"\\"${"[".repeat(200)}"}`), `"${"[".repeat(200)}`, []],
    ["a number too long for a double", utf8('{"p":12345678901234567891}'), "12345678901234567891", []],
  ])("reads %s", (_, bytes, text, warnings) => {
    expect(decode(bytes)).toMatchObject({ payload: { p: text }, warnings });
  });

  it.each([
    ["100 levels", nested(100), null],
    ["101 levels", nested(101), "too_deep"],
    ["a lost quote without a mark", '{"p":"鍚?}', "invalid_json"],
    ["a cut-off question", `${MARK}{"p":"why?`, "invalid_json"],
    ["null", "null", "invalid_json"],
    ["white space", " \n", "invalid_json"],
  ])("answers %s with %s", (_, text, code) => {
    expect(codeOf(() => decode(utf8(text)))).toBe(code);
  });

  it("quotes nothing of broken JSON", () => {
    expect(() => decode(utf8('{"p": hunter2}'))).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining("hunter") }),
    );
  });

  it("throws nothing but a Problem, whatever the bytes", async () => {
    const names = fc.constantFrom(
      "hook_event_name",
      "generation_id",
      "prompt",
      "text",
      "cwd",
      "attachments",
      "tool_info",
      "status",
    );
    const events = fc.constantFrom(
      "prompt",
      "response",
      "stop",
      "afterFileEdit",
      "postToolUse",
      "subagentStop",
      "constructor",
    );
    const payload = fc
      .tuple(events, fc.dictionary(names, fc.jsonValue()))
      .map(([event, rest]) => utf8(JSON.stringify({ event, gen_id: 1, ...rest })));
    const damaged = fc
      .tuple(payload, fc.nat(), fc.nat(255))
      .map(([bytes, at, byte]) => bytes.with(at % bytes.length, byte));
    const mark = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
    const codes = new Set();
    await fc.assert(
      fc.property(mark, fc.oneof(fc.uint8Array(), payload, damaged), (head, bytes) => {
        codes.add(codeOf(() => normalize(recognize(decode(Uint8Array.from([...head, ...bytes])).payload))));
      }),
      { seed: 5, numRuns: 3000 },
    );
    expect([...codes]).toEqual(expect.arrayContaining([null, "invalid_json", "missing_text"]));
  });
});

it.each([
  ["/c:/a/b", "C:/a/b"],
  ["c:\\a\\b\\", "C:/a/b"],
  ["/c%3A/a", "C:/a"],
  ["d:\\", "D:/"],
  ["\\\\server\\share\\a", "//server/share/a"],
  ["/home/a\\b//", "/home/a\\b"],
  ["/", "/"],
])("spells %s as %s", (path, spelled) => {
  expect(normalizePath(path)).toBe(spelled);
});
