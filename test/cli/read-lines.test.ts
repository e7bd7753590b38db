import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inBatches } from "../../cli/common/batches.ts";
import { asciiJson } from "../../cli/server/transfer/export-target.ts";
import { readLines } from "../../cli/server/transfer/read-lines.ts";
import { LIMITS } from "../../schema/limits.ts";

const SEEDED = { seed: 7, numRuns: 300 };
const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(text, "utf16le"),
  (text) => Buffer.from(text, "utf16le").swap16(),
];

function* inChunks(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

test("every encoding, line end and chunk size gives the same lines, with an editor's numbers", async () => {
  const json = fc.string({ unit: "binary" }).map((prompt) => JSON.stringify({ prompt }));
  const file = fc.record({
    lines: fc.array(fc.oneof(json, fc.constantFrom("", " \t"))),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    mark: fc.constantFrom("", "\uFEFF", "\uFEFF\uFEFF"),
    encode: fc.constantFrom(...ENCODINGS),
    chunkSize: fc.integer({ min: 1, max: 40 }),
  });
  const property = fc.asyncProperty(file, async ({ lines, lineEnd, mark, encode, chunkSize }) => {
    const read = await Array.fromAsync(readLines(inChunks(encode(mark + lines.join(lineEnd)), chunkSize)));
    expect(read).toEqual(lines.map((text, index) => ({ number: index + 1, text })).filter(({ text }) => text.trim()));
  });
  await fc.assert(property, SEEDED);
});

test("text in a code page is refused by its line, never imported damaged", async () => {
  const lines = readLines([Buffer.from('{}\n\n{"prompt":"café"}\n', "latin1")]);
  await expect(Array.fromAsync(lines)).rejects.toMatchObject({ number: 3, message: expect.stringContaining("UTF-8") });
});

test("a line may reach the limit, and one that never ends is refused as it passes it", async () => {
  const [line] = await Array.fromAsync(readLines(inChunks(Buffer.alloc(LIMITS.loneLineBytes, "x"), 65_536)));
  expect(line.text.length).toBe(LIMITS.loneLineBytes);
  function* endless() {
    for (;;) yield Buffer.alloc(65_536, "x");
  }
  await expect(Array.fromAsync(readLines(endless()))).rejects.toMatchObject({ number: 1 });
});

test("a batch is as large as the server takes, in lines and in bytes, and an outsize line goes alone", async () => {
  const sizesOf = async (texts) =>
    (await Array.fromAsync(inBatches(texts.map((text) => ({ text }))))).map((batch) => batch.length);
  expect(await sizesOf(Array(LIMITS.importLines + 1).fill("{}"))).toEqual([LIMITS.importLines, 1]);
  const half = `${"é".repeat(LIMITS.bodyBytes / 4 - 1)}x`;
  expect(await sizesOf([half, half, "{}"])).toEqual([2, 1]);
  expect(await sizesOf(["{}", "x".repeat(LIMITS.bodyBytes + 1), "{}"])).toEqual([1, 1, 1]);
});

test("JSON written for PowerShell is ASCII, and means the same", async () => {
  const property = fc.property(fc.string({ unit: "binary" }), (text) => {
    const written = asciiJson(JSON.stringify(text));
    expect([Buffer.byteLength(written), JSON.parse(written)]).toEqual([written.length, text]);
  });
  await fc.assert(property, SEEDED);
});
