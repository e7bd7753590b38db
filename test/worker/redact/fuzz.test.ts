import { expect, it } from "vitest";
import { decode } from "../../../schema/decode.ts";
import { Problem } from "../../../schema/problem.ts";
import { BUILT_IN_RULES } from "../../../schema/redact/built-in-rules.ts";
import { readSettings } from "../../../schema/settings.ts";
import { Redactor } from "../../../worker/core/redact/redactor.ts";
import { seededRandom } from "../../support/random.ts";
import { random } from "./made-up.ts";
import { mutationsOf } from "./mutations.ts";
import { ALL_SAMPLES } from "./samples.ts";

const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "the-admin-token-of-this-server" }));

it("finds spans inside any text, and leaves it well-formed", () => {
  const wrong = mutationsOf(ALL_SAMPLES, 1500, 1).filter((text) => {
    const spans = BUILT_IN_RULES.flatMap((rule) => [...rule(text)]);
    const kept = [
      redactor.text(text).value,
      redactor.identifier(text),
      ...Object.entries(redactor.json({ [text]: text }).value)[0],
    ];
    return (
      spans.some(({ start, end }) => !(0 <= start && start < end && end <= text.length)) ||
      !kept.every((one) => one.isWellFormed())
    );
  });
  expect(wrong).toEqual([]);
});

it.each(["ghp_", "Bearer ", "-----BEGIN PRIVATE KEY-----\n"])("masks megabytes after %j", (head) => {
  expect(redactor.text(head + random(32).repeat(250_000)).value).toMatch(/^(?:Bearer )?\[REDACTED:[a-z-]+\]$/);
});

it("decodes any bytes to an object, or throws a Problem", () => {
  const { below, chance, pick } = seededRandom(2);
  const documents = [
    '{"a":"Ã©?,"b":[{"c":"æ—¥?}]}',
    '{"id":12345678901234567890,"__proto__":{"a":1e999}}',
    '{"a":"\\ud800é"}',
    "[]",
    "null",
  ];
  const marks = [[], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]];
  const outcomes = new Set();
  for (const text of [...mutationsOf([...documents, "[".repeat(200)], 2000, 3), ...Array(400).fill(documents).flat()]) {
    const mark = pick(marks);
    const body = Buffer.from(text, mark.length === 2 ? "utf16le" : "utf8");
    const bytes = Uint8Array.from([...mark, ...(mark[0] === 0xfe ? body.swap16() : body)]);
    if (chance(0.3)) bytes[below(bytes.length)] = below(256);
    try {
      const { payload, warnings } = decode(chance(0.1) ? bytes.subarray(0, below(bytes.length)) : bytes);
      for (const outcome of [Object.prototype.toString.call(payload), ...warnings]) outcomes.add(outcome);
    } catch (error) {
      outcomes.add(error instanceof Problem ? error.code : `${error} from ${bytes}`);
    }
  }
  expect([...outcomes].sort()).toEqual([
    "[object Object]",
    "damaged_text",
    "encoding_repaired",
    "invalid_json",
    "too_deep",
  ]);
});
