// What a transcript says of a turn only fills what its hooks lack. Each rule here can only ever drop more of the
// transcript's part as more events arrive, so the result does not depend on their order.
import { USAGE_COUNTERS } from "../../../schema/event.ts";
import { compareText } from "../../../schema/measure.ts";
import { isForeign, type Reading, type Text, type Turn } from "./turn.ts";

export function isFromHook(text: Text): boolean {
  return text.transcript_place === undefined;
}

export function hasHookText({ prompts, responses }: Turn): boolean {
  return prompts.some(isFromHook) || responses.some(isFromHook);
}

/** A back-fill passes no object, so another user's could store a turn while its owner's events still waited in one. */
export function isSquatter(stored: Turn, held: Turn): boolean {
  return isForeign(stored, held) && !hasHookText(stored) && hasHookText(held);
}

/**
 * A transcript's text gives way to a hook's that holds it, or that has its place in the half, since the two can be spelled
 * differently. It also gives way to what a later reading of the transcript has in that place.
 */
export function withoutCovered(texts: readonly Text[]): readonly Text[] {
  const fromHooks = texts.filter(isFromHook);
  if (fromHooks.length === texts.length) return texts;
  const places = new Set(fromHooks.map(({ digest }) => digest)).size;
  const isReplaced = (text: Text, other: Text): boolean =>
    other.transcript_place === text.transcript_place &&
    other.digest !== text.digest &&
    (other.at - text.at || compareText(other.digest, text.digest)) > 0;
  const isCovered = (text: Text): boolean =>
    (text.transcript_place ?? 0) < places ||
    fromHooks.some((hook) => hook.digest === text.digest || holds(hook.text, text.text)) ||
    texts.some((other) => isReplaced(text, other));
  return texts.filter((text) => isFromHook(text) || !isCovered(text));
}

/** Whether one text has all of another, spacing aside. */
export function holds(whole: string, part: string): boolean {
  return part.length <= 2 * whole.length && whole.replace(/\s+/g, "").includes(part.replace(/\s+/g, ""));
}

/** A later reading of a turn has all the commentary of an earlier one. */
export function longerCommentary(a: Text[], b: Text[]): Text[] {
  const [x, y] = [a[0], b[0]];
  return x && y && (x.bytes - y.bytes || x.redactions - y.redactions || compareText(x.digest, y.digest)) < 0 ? b : a;
}

/** The fuller of two turns' readings, and the turn's start as it then is. */
export function mergeReadings(
  first: Turn,
  second: Turn,
  merged: Pick<Turn, "prompts" | "responses">,
): Pick<Turn, "started_at" | "reading"> {
  const hooks_started_at = earliest(
    [first, second].map((turn) => (turn.reading ? turn.reading.hooks_started_at : turn.started_at)),
  );
  const readings = [first.reading, second.reading].filter((reading) => reading !== undefined);
  const [fullest] = readings.toSorted(
    (a, b) => tokensOf(b) - tokensOf(a) || stopsOf(b) - stopsOf(a) || compareText(identityOf(b), identityOf(a)),
  );
  if (!fullest) return { started_at: hooks_started_at };
  const reading = { ...fullest, started_at: earliest(readings.map(({ started_at }) => started_at)), hooks_started_at };
  const isBetterStart = reading.is_timed && !hasOwnPromptTime(merged);
  return {
    started_at: isBetterStart
      ? earliest([hooks_started_at, reading.started_at])
      : (hooks_started_at ?? reading.started_at),
    reading,
  };
}

/** Some agents send the prompt only with the response, at the turn's end. */
export function hasOwnPromptTime({ prompts, responses }: Pick<Turn, "prompts" | "responses">): boolean {
  const prompt = prompts.find(isFromHook);
  return prompt !== undefined && prompt.at !== responses.find(isFromHook)?.at;
}

function tokensOf({ usage }: Reading): number {
  return USAGE_COUNTERS.reduce((sum, name) => sum + (usage?.[name] ?? 0), 0);
}

function stopsOf({ iterations }: Reading): number {
  return iterations?.length ?? 1;
}

/** Of two with equal tokens, the one that has ended comes last. */
function identityOf({ stop_status, is_timed, id, usage, iterations }: Reading): string {
  return JSON.stringify([stop_status !== null, stop_status, is_timed, id, usage, iterations ?? null]);
}

function earliest(times: (number | null)[]): number | null {
  const known = times.filter((time) => time !== null);
  return known.length > 0 ? Math.min(...known) : null;
}
