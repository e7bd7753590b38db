import type { Note } from "../../../schema/api/conversation.ts";
import type { Warning } from "../../../schema/api/exchange.ts";
import { STOP_STATUSES } from "../../../schema/event.ts";
import { compareText } from "../../../schema/measure.ts";
import { fingerprintsOf, mergeFingerprints } from "../lines/fingerprints.ts";
import { mergeDetails } from "./details.ts";
import { fit, largerUsage, mergeHalf } from "./half.ts";
import { holds } from "./interleave.ts";
import { toLedger } from "./ledger.ts";
import { withPlaceholder } from "./placeholder.ts";
import { compareReadings, earliest, hooksStartOf, mergeReadings, startOf, withoutReading } from "./reading.ts";
import { type Fact, hasText, isFromHook, type Stop, type Text, type Turn } from "./turn.ts";

/** All that either says of one turn. Order and repetition do not matter, except that `one` keeps its owner. */
export function mergeTurns(one: Turn, other: Turn): Turn {
  const order = one.reading && other.reading ? compareReadings(one.reading, other.reading) : 0;
  const first = order < 0 ? withoutReading(one, other) : one;
  const second = order > 0 ? withoutReading(other, one) : other;
  const prompts = mergeHalf("prompts", [...first.prompts, ...second.prompts]);
  const responses = mergeHalf("responses", [...first.responses, ...second.responses]);
  const halves = { prompts: prompts.texts, responses: responses.texts };
  const warnings = new Set<Warning>([...first.warnings, ...second.warnings]);
  if (prompts.isOverfull) warnings.add("prompt_truncated");
  if (responses.isOverfull) warnings.add("response_truncated");
  const [a, b] = [first.facts, second.facts];
  const hooks_started_at = earliest([one, other].map(hooksStartOf));
  const best = either(one.reading ?? null, other.reading ?? null, mergeReadings);
  const reading = best && { ...best, hooks_started_at };
  const commentary = either(first.commentary ?? null, second.commentary ?? null, longerCommentary);
  // Some agents' hooks send all that was said as the response.
  const isSaidInResponse = commentary?.every(({ text }) =>
    responses.texts.some((response) => isFromHook(response) && holds(response.text, text)),
  );
  const stop = either(first.stop, second.stop, mergeStops);
  const told = reading?.origin ?? [first.origin, second.origin].sort()[0] ?? "user";
  // A stop hook's message starts a follow-up without passing the prompt's hook, and a transcript shows it as typed.
  const isHooksMessage = Boolean(stop?.loop_count) && halves.prompts.length > 0 && !halves.prompts.some(isFromHook);
  const origin = told === "user" && reading?.origin && isHooksMessage ? "system" : told;
  const planned_in = reading?.planned_in ?? [first.planned_in, second.planned_in].sort()[0];
  const header_user = [first.header_user, second.header_user].sort()[0];
  const checkout = either(first.checkout ?? null, second.checkout ?? null, (x, y) => betterFact(x, y, -1));
  const imported_usage = either(first.imported_usage ?? null, second.imported_usage ?? null, (x, y) =>
    compareText(JSON.stringify(x), JSON.stringify(y)) <= 0 ? x : y,
  );
  const merged = {
    agent: first.agent,
    generation_id: first.generation_id,
    owner: first.owner ?? second.owner,
    started_at: reading ? startOf(halves, reading) : hooks_started_at,
    ...halves,
    stop,
    facts: {
      conversation_id: either(a.conversation_id, b.conversation_id, betterFact),
      model: either(a.model, b.model, betterFact),
      agent_version: either(a.agent_version, b.agent_version, betterFact),
      user: either(a.user, b.user, betterFact),
      workspace_roots: either(a.workspace_roots, b.workspace_roots, betterFact),
    },
    ...mergeDetails(first, second),
    warnings: [...warnings].sort(),
    ...(commentary && !isSaidInResponse && { commentary: fit(commentary) }),
    ...(origin !== "user" && { origin }),
    ...(planned_in && { planned_in }),
    ...(header_user && { header_user }),
    ...((one.hook_ran || other.hook_ran) && { hook_ran: true as const }),
    ...(checkout && { checkout }),
    ...(reading && { reading }),
    ...(imported_usage && { imported_usage }),
    ...mergeFingerprints(one, other),
  };
  const hadText = hasText(one) || hasText(other);
  return hadText ? withPlaceholder(merged, earliest([one.started_at, other.started_at]) ?? 0) : merged;
}

/** The ledger has each text's digest and length, so the texts need no comparing. */
export function isSameTurn(a: Turn, b: Turn): boolean {
  return a === b || JSON.stringify(toLedger(a)) === JSON.stringify(toLedger(b));
}

/** Whether `after` holds more than `before`, other than an earlier time or a token's user for the same event. */
export function isNews(before: Turn, after: Turn): boolean {
  return contentOf(before) !== contentOf(after);
}

function contentOf(turn: Turn): string {
  const texts = (half: Text[]): string[] => half.map(({ digest, usage }) => digest + JSON.stringify(usage)).sort();
  const facts = Object.values(turn.facts).map((fact) => fact?.value);
  const { stop, details, details_cutoff, warnings } = turn;
  return JSON.stringify([
    texts(turn.prompts),
    texts(turn.responses),
    facts,
    stop,
    details.length,
    details_cutoff,
    warnings,
    [turn.commentary?.[0]?.digest, turn.origin, turn.checkout?.value, turn.reading?.usage, turn.reading?.stop_status],
    [turn.reading?.iterations?.length, turn.reading?.id, turn.reading?.steps, turn.planned_in],
    [turn.reading?.usage_by_model, turn.imported_usage],
    fingerprintsOf(turn),
  ]);
}

function either<Value>(a: Value | null, b: Value | null, combine: (a: Value, b: Value) => Value): Value | null {
  return a === null || b === null ? (a ?? b) : combine(a, b);
}

/** With a `direction` of -1, the latest counts and not the earliest. */
function betterFact<Value>(a: Fact<Value>, b: Fact<Value>, direction = 1): Fact<Value> {
  return (a.rank - b.rank || direction * (a.at - b.at) || compareText(JSON.stringify(a), JSON.stringify(b))) <= 0
    ? a
    : b;
}

function longerCommentary(a: Text[], b: Text[]): Text[] {
  const [x, y] = [a[0], b[0]];
  return x && y && (x.bytes - y.bytes || x.redactions - y.redactions || compareText(x.digest, y.digest)) < 0 ? b : a;
}

function mergeStops(a: Stop, b: Stop): Stop {
  return {
    status: STOP_STATUSES.findLast((status) => status === a.status || status === b.status) ?? null,
    loop_count: either(a.loop_count, b.loop_count, Math.max),
    usage: largerUsage(a.usage, b.usage),
  };
}

/** Two copies of a note differ at most in their time and user. */
export function mergeNotes(first: Note, second: Note): Note {
  return { ...first, at: compareText(first.at, second.at) < 0 ? first.at : second.at, user: first.user ?? second.user };
}
