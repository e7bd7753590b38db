import { expect, test } from "vitest";
import { shortDigest } from "../../schema/short-digest.ts";
import { isStalled, responseShape } from "../../schema/stall.ts";

const stalls = (template, values) =>
  isStalled(
    values.map((value) => ({ shape: responseShape(template.replaceAll("_", value), shortDigest), hasEdits: false })),
  );

test.for([
  ["4 tests fail.", ["", "", ""]],
  ["Attempt _ of 20: 4 failed", [9, 10, 11]],
  ["Try _ failed (try _)", [1, 2, 3]],
  ["The _ try failed", ["1st", "2nd", "3rd"]],
  ["Poll _", ["999", "1,000", "1,001"]],
  ["Still down at _.", ["9:58 AM", "10:03 AM", "1:15:07 pm"]],
  ["Checked _", ["2026-06-01T23:59:58.120Z", "2026-06-02T00:04:01.009Z", "2026-06-02 00:09:00"]],
  ["4 failed in _.", ["980ms", "1.9s", "1m 20s"]],
  ["Waited _ for CI", ["1 minute", "12 minutes", "1h5m"]],
])("%s with %j is a stall", ([template, values]) => expect(stalls(template, values)).toBe(true));

test.for([
  ["_ jobs remain", [900, 600, 300]],
  ["_ tests fail", [5, 4, 3]],
  ["_ tests pass", [10, 12, 14]],
  ["_ tests pass", [3, 3, 4]],
  ["_", ["Try 1: 7 pass", "Try 2: 8 pass", "Try 3: 9 pass"]],
  ["Coverage is _%", [81, 82, 83]],
  ["The loss is _", [0.31, 0.32, 0.33]],
  ["Sent _ messages", [100, 250, 400]],
  ["Error at retry.ts:_", ["12:34", "40:11", "7:25"]],
])("%s with %j is progress", ([template, values]) => expect(stalls(template, values)).toBe(false));
