// A turn is what its hooks told, and one reading of its transcript. The laptop reads a turn many times: while it runs, from
// a fork's copy, with a better reader. The best reading replaces all that came from another, whichever arrived first.
import { tableOf } from "../../../schema/agents/index.ts";
import { USAGE_COUNTERS } from "../../../schema/event.ts";
import { compareText } from "../../../schema/measure.ts";
import { DAY } from "../../../schema/time.ts";
import { mergeFingerprints } from "../lines/fingerprints.ts";
import { transcriptsList, withoutPlace } from "./interleave.ts";
import { hasEdits, isPlaceholder, withPlaceholder } from "./placeholder.ts";
import {
  type Detail,
  FROM_TRANSCRIPT,
  type Half,
  hasHookText,
  isFromHook,
  RANKS,
  type Reading,
  type Text,
  type Turn,
} from "./turn.ts";

/** Positive if `a` is the better one, and 0 if they tell the same. */
export function compareReadings(a: Reading, b: Reading): number {
  // If they are readings of different turns, a pairing that the laptop named beats the server's guess, and a later one
  // an earlier.
  const claim = (reading: Reading): number[] =>
    a.id === b.id ? [] : [Number(!reading.guess), Number(!reading.is_copied), reading.seen_at ?? 0];
  const merits = (reading: Reading): number[] => [
    ...claim(reading),
    Number(!reading.is_copied),
    reading.version ?? 0,
    USAGE_COUNTERS.reduce((sum, name) => sum + (reading.usage?.[name] ?? 0), 0),
    reading.iterations?.length ?? 1,
    reading.steps ?? -1,
    reading.recorded?.ended_at ?? 0,
    Number(reading.is_finished ?? false),
    Number(reading.stop_status !== null),
    // An agent can give its own figure long after the turn.
    reading.usage_by_model?.filter(({ agent_cost_usd }) => agent_cost_usd !== null).length ?? -1,
  ];
  const identity = ({ stop_status, is_timed, id, usage, usage_by_model, origin, planned_in }: Reading): string =>
    JSON.stringify([stop_status, is_timed, id, usage, origin, planned_in, usage_by_model]);
  const [x, y] = [merits(a), merits(b)];
  const difference = x.map((merit, index) => merit - (y[index] ?? 0)).find((one) => one !== 0);
  return difference ?? compareText(identity(a), identity(b));
}

/** The better reading. If the other is of the same turn, its earlier times and its fingerprints are kept too. */
export function mergeReadings(a: Reading, b: Reading): Reading {
  const order = compareReadings(a, b);
  const [{ guess, fingerprints: _, ...best }, other] = order >= 0 ? [a, b] : [b, a];
  if (best.id !== other.id) return order >= 0 ? a : b;
  const isSameStart = order === 0 || best.is_undated;
  const isSameState = order === 0 || (other.is_finished !== false && other.steps === best.steps);
  return {
    ...best,
    started_at: isSameStart ? earliest([best.started_at, other.started_at]) : best.started_at,
    ...(isSameState && other.seen_at !== undefined && { seen_at: Math.min(best.seen_at ?? Infinity, other.seen_at) }),
    ...(guess && other.guess && { guess }),
    ...mergeFingerprints(a, b),
  };
}

/** When the turn's first half was captured by a hook. */
export function hooksStartOf(turn: Turn): number | null {
  return turn.reading ? turn.reading.hooks_started_at : isPlaceholder(turn) ? null : turn.started_at;
}

/** The hooks' start, unless the transcript knows better. One that is a day earlier was recorded by a wrong clock. */
export function startOf(halves: Pick<Turn, Half>, reading: Reading): number | null {
  const { started_at, hooks_started_at } = reading;
  const isBetter = reading.is_timed && !hasOwnPromptTime(halves) && (hooks_started_at ?? 0) - (started_at ?? 0) < DAY;
  return isBetter ? earliest([hooks_started_at, started_at]) : (hooks_started_at ?? started_at);
}

/** Some agents send the prompt only with the response, at the turn's end. */
export function hasOwnPromptTime({ prompts: [prompt], responses }: Pick<Turn, Half>): boolean {
  return prompt !== undefined && isFromHook(prompt) && prompt.at !== responses.find(isFromHook)?.at;
}

/** The turn without what came from its transcript. Such a fact, the model for one, is dropped only if `better` replaces it. */
export function withoutReading(turn: Turn, better?: Turn): Turn {
  const { reading, commentary: _commentary, origin: _origin, planned_in: _plannedIn, ...rest } = turn;
  if (!reading) return turn;
  // Release 0.2.0 did not mark the transcript's files, so they are known only where no hook can have told of any.
  const hasEditHook = Object.values(tableOf(turn.agent)?.events ?? {}).some((roles) => roles.includes("edit"));
  const areFilesRead = reading.steps === undefined && !(hasEditHook && hasHookText(turn));
  const facts = Object.entries(turn.facts).map(([name, fact]) => {
    const isRead = name !== "user" && (fact?.rank === RANKS.details || fact?.rank === RANKS.copy);
    return [name, isRead && better?.facts[name as keyof Turn["facts"]] ? null : fact];
  });
  return {
    ...rest,
    started_at: reading.hooks_started_at,
    prompts: turn.prompts.filter(isFromHook).map(withoutPlace),
    responses: turn.responses.filter(isFromHook).map(withoutPlace),
    facts: Object.fromEntries(facts),
    details: turn.details.filter((detail) => !isRead(detail) && !(areFilesRead && detail[0] === "file")),
    warnings: turn.warnings.filter((warning) => warning !== "commentary_truncated"),
  };
}

/** The turn that the hooks would have made by themselves. It has no text if they sent neither a half nor an edit. */
export function hooksPartOf(turn: Turn): Turn {
  const part = withoutReading(turn);
  return hasEdits(part) ? withPlaceholder(part, turn.started_at ?? 0) : part;
}

/** Drops a reading that the store paired by a guess. It may undo that, and a copy in a turn's object would write it back. */
export function withoutGuess(turn: Turn): Turn {
  return turn.reading?.guess ? hooksPartOf(turn) : turn;
}

/** The exchange that the transcript would have made by itself, under its own id. */
export function historyPartOf(turn: Turn): Turn {
  if (!turn.reading || turn.reading.id === turn.generation_id) return turn;
  const { guess, ...reading } = turn.reading;
  const at = reading.started_at ?? turn.started_at ?? 0;
  const textsOf = (half: Half): Text[] =>
    guess?.[half] ??
    [...transcriptsList(turn[half])].map(([transcript_place, text]) =>
      isFromHook(text) ? { ...withoutPlace(text), usage: null, transcript_place } : text,
    );
  const part = {
    ...turn,
    generation_id: reading.id,
    started_at: at,
    prompts: textsOf("prompts"),
    responses: textsOf("responses"),
    commentary: guess?.commentary ?? turn.commentary,
    stop: null,
    fingerprints: undefined,
    details: turn.details.filter(isRead),
    reading: { ...reading, hooks_started_at: null },
  };
  return withPlaceholder(part, at);
}

export function earliest(times: (number | null)[]): number | null {
  const known = times.filter((time) => time !== null);
  return known.length > 0 ? Math.min(...known) : null;
}

function isRead([kind, name, , order]: Detail): boolean {
  return kind === "extra" ? order === RANKS.details : name.startsWith(FROM_TRANSCRIPT);
}
