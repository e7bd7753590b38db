// The viewer's pure parts, at the edges that a browser test would reach only with contrived data.
import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { asYouType } from "../../worker/viewer/browse/query.ts";
import { rangeOf } from "../../worker/viewer/filters/range.ts";
import { resumeCommand } from "../../worker/viewer/reader/resume-command.ts";
import { findingsOf } from "../../worker/viewer/status/findings.ts";
import { axisTop, bucketsOf, daysOf } from "../../worker/viewer/usage/days.ts";

const NOW = Date.parse("2026-03-31T23:30:00Z");
const daysAgo = (days) => new Date(NOW - days * 86_400_000).toISOString();

test.for([
  ["retr", "retr*"],
  ["retry ", "retry"],
  ["re", "re"],
  ["src/cart", "src/cart*"],
  ["cart.ts", "cart.ts"],
  ['"flaky test', '"flaky test'],
  ["“flaky test", "“flaky test"],
  ['"flaky test"', '"flaky test"'],
  ["retr*", "retr*"],
  ["订单记录", "订单记录"],
  ["  ", ""],
])("typing %j searches for %j", ([typed, q]) => {
  expect(asYouType(typed)).toBe(q);
});

test.for([
  ["7d", "2026-03-31", "2026-03-25", undefined],
  ["all", "2026-03-31", undefined, undefined],
  ["24h", "2026-03-31", "24h", undefined],
  ["yesterday", "2026-01-01", "2025-12-31", "2025-12-31"],
  ["last-week", "2026-03-29", "2026-03-16", "2026-03-22"],
  ["last-week", "2026-03-30", "2026-03-23", "2026-03-29"],
  ["this-month", "2026-03-01", "2026-03-01", "2026-03-01"],
  ["last-month", "2028-03-31", "2028-02-01", "2028-02-29"],
  ["last-month", "2026-01-01", "2025-12-01", "2025-12-31"],
])("the period %s on %s runs from %s to %s", ([period, today, since, until]) => {
  expect(rangeOf({ since: period }, today)).toEqual({ since, until });
});

test("a month's row leads only to those of its days that were counted", () => {
  const range = { since: "2026-01-20", until: "2026-03-05" };
  expect(["2026-01", "2026-02", "2026-03", "2026-02-03"].map((key) => Object.values(daysOf(key, range)))).toEqual([
    ["2026-01-20", "2026-01-31"],
    ["2026-02-01", "2026-02-28"],
    ["2026-03-01", "2026-03-05"],
    ["2026-02-03", "2026-02-03"],
  ]);
});

test("over any span the bars are few, leave no gap, lose nothing and fit the axis", async () => {
  const days = fc.uniqueArray(fc.oneof(fc.nat(120), fc.nat(20_000)), { minLength: 1, maxLength: 30 });
  const holds = (ages) => {
    const groups = ages.sort((a, b) => b - a).map((age) => ({ key: daysAgo(age).slice(0, 10), exchanges: age + 1 }));
    const buckets = bucketsOf(groups, "exchanges", {}, "2026-03-31");
    expect(buckets.length).toBeLessThanOrEqual(92);
    expect([buckets[0].since, buckets.at(-1).until]).toEqual([groups[0].key, "2026-03-31"]);
    for (const [index, { since, until, value }] of buckets.entries()) {
      const inside = groups.filter(({ key }) => key >= since && key <= until);
      expect(value).toBe(inside.reduce((sum, { exchanges }) => sum + exchanges, 0));
      expect(axisTop(value)).toBeGreaterThanOrEqual(value);
      if (index > 0) expect(Date.parse(since) - Date.parse(buckets[index - 1].until)).toBe(86_400_000);
    }
  };
  await fc.assert(fc.property(days, holds), { seed: 1, numRuns: 50 });
});

test("the command that resumes a conversation gives its id to the agent as one word, or is not offered", () => {
  const commandFor = (conversation_id, agent = "codex") => resumeCommand({ agent, conversation_id });
  expect(commandFor("0e6a-777d", "claude-code")).toBe("claude --resume 0e6a-777d");
  for (const id of ["a b; echo c", "$(echo a) `echo b` $HOME", "* ~ ! # 会話"]) {
    const script = `codex() { printf '%s|' "$@"; }; ${commandFor(id)}`;
    expect(execFileSync("sh", ["-c", script], { encoding: "utf8" })).toBe(`resume|${id}|`);
  }
  for (const id of ["--yolo", "a'; echo b", "a’b", "a\\", "a\nb", "a\u001b[201~", null])
    expect(commandFor(id)).toBeNull();
  expect(commandFor("a", "windsurf")).toBeNull();
});

const STORE = { size_bytes: 100, limit_bytes: 1000, days_until_full: 31 };
const HEALTHY = {
  store: STORE,
  senders: [{ last_event_at: daysAgo(2.9), backlog: 2 }],
  ignored_events: [{ first_at: daysAgo(9), last_at: daysAgo(0) }],
  extra_fields: [{ first_at: daysAgo(1.1) }],
  unreadable_transcripts: [{ agent: "codex", agent_version: "0.1.0", last_at: daysAgo(1.1) }],
  forwarding: [
    { target: "otlp", configured: true, waiting: 0, last_error_at: daysAgo(2), last_success_at: daysAgo(1) },
  ],
};

test.for([
  [{}, []],
  [{ store: null }, ["The store does not answer"]],
  [
    { store: { ...STORE, days_until_full: 12.7 } },
    ["The store is at 10% of the limit that was set, and reaches it in 12 days"],
  ],
  [{ store: { ...STORE, size_bytes: 900, days_until_full: null } }, ["The store is at 90% of the limit that was set"]],
  [
    { store: { ...STORE, size_bytes: 1300, days_until_full: 0 } },
    ["The store is at 130% of the limit that was set, and still takes events"],
  ],
  [{ senders: [{ last_event_at: daysAgo(3.1), backlog: null }] }, ["1 laptop has been quiet for over 3 days"]],
  [{ senders: [{ last_event_at: daysAgo(31), backlog: 50 }] }, []],
  [{ extra_fields: [{ first_at: daysAgo(0.5) }] }, ["1 unmapped field first seen in the last 24 hours"]],
  [{ forwarding: [{ ...HEALTHY.forwarding[0], last_success_at: null }] }, ["Forwarding to otlp is failing"]],
])("a status with %j gives %j", ([change, expected]) => {
  const findings = findingsOf({ ...HEALTHY, ...change }, [{ code: "too_large", state: "open", at: daysAgo(2) }], NOW);
  expect(findings.map(({ text }) => text)).toEqual(expected);
});
