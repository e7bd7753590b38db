import { LIMITS } from "../../../schema/limits.ts";
import type { TranscriptUsage } from "../../../schema/model-usage.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { type Envelope, senderOf, textsOf } from "../merge/event-turn.ts";
import { TEXT_SEPARATOR } from "../merge/half.ts";
import { hasEdits, withPlaceholder } from "../merge/placeholder.ts";
import {
  type Detail,
  emptyTurn,
  type Fact,
  FROM_TRANSCRIPT,
  RANKS,
  type ReadIteration,
  type Text,
  type Turn,
} from "../merge/turn.ts";
import { digest } from "../text/digest.ts";
import type { Details, Transcript } from "./schema.ts";

/** A user named by the header ranks below one that the details name. */
const HEADER_RANK = RANKS.details + 1;

/** `clock` turns a time by the laptop's clock into one by the server's. */
export type DetailsEnvelope = Omit<Envelope, "warnings"> & { clock: (time: number | null) => number };

/** What a laptop's details say of their turn, before redaction and the limits. */
export function turnOfDetails(details: Details, { at, tokenUser, headerUser, clock }: DetailsEnvelope): Turn {
  const { agent, generation_id, conversation_id, user_email, workspace_roots, transcript, checkout, fingerprints } =
    details;
  const timeOf = (time: number | null | undefined): number | null => (time == null ? null : clock(time));
  const startedAt = timeOf(transcript?.started_at ?? transcript?.ended_at) ?? at;
  const fact = <Value>(value: Value | null | undefined, rank: number = RANKS.details): Fact<Value> | null =>
    value == null ? null : { rank, at: startedAt, value, redactions: 0 };
  const place = {
    root: checkout?.root ? normalizePath(checkout.root) : null,
    project: checkout?.project ?? null,
    repo: checkout?.repo ?? transcript?.repo ?? null,
    branch: checkout?.head ? checkout.branch : (checkout?.branch ?? transcript?.branch ?? null),
    head: checkout?.head ?? null,
  };
  // Only a checkout that was read as the turn ended has a `head`. It outranks the transcript's, and one found by a back-fill.
  const checkoutFact = place.head ? { rank: 0, at } : { rank: 1, at: 0 };
  const turn: Turn = {
    ...emptyTurn(agent, generation_id),
    ...senderOf({ tokenUser, headerUser }),
    facts: {
      conversation_id: fact(conversation_id, transcript?.copied ? RANKS.copy : RANKS.details),
      model: fact(transcript?.model),
      agent_version: fact(transcript?.agent_version),
      user: fact(user_email) ?? fact(headerUser, HEADER_RANK),
      workspace_roots: workspace_roots.length > 0 ? fact([...new Set(workspace_roots.map(normalizePath))]) : null,
    },
    ...(details.hook_ran && { hook_ran: true }),
    ...(transcript && partsOf(transcript, { startedAt, seenAt: at }, timeOf)),
    ...(Object.values(place).some(Boolean) && { checkout: { ...checkoutFact, value: place, redactions: 0 } }),
  };
  const holder = fingerprints?.source === "hooks" ? turn : turn.reading;
  if (fingerprints && holder) holder.fingerprints = fingerprints.files;
  return turn.reading?.usage || turn.commentary || hasEdits(turn) ? withPlaceholder(turn, startedAt) : turn;
}

function partsOf(
  transcript: Transcript,
  { startedAt, seenAt }: { startedAt: number; seenAt: number },
  timeOf: (time: number | null | undefined) => number | null,
): Partial<Turn> {
  const { messages, iterations, origin, planned_in, stop_status } = transcript;
  // An estimate is the size of a context that had just been sent, and so was in the cache.
  const withEstimateCached = <Given extends TranscriptUsage>(given: Given): Given =>
    transcript.usage_estimated ? { ...given, cache_read_tokens: given.input_tokens } : given;
  const usage = transcript.usage && withEstimateCached(transcript.usage);
  const usage_by_model = transcript.usage_by_model.map(withEstimateCached);
  const answers = messages.flatMap(({ text, ends_stop, iteration }, index): Text[] => {
    const endedAt = timeOf(iterations[iteration]?.ended_at ?? transcript.ended_at);
    // Without times, the messages are still kept in order.
    const texts = ends_stop ? textsOf(text, Math.max(endedAt ?? startedAt + index + 1, startedAt), null) : [];
    return texts.map((answer) => (endedAt === null ? { ...answer, is_untimed: true } : answer));
  });
  const commentary = messages.flatMap(({ text, ends_stop }) => (ends_stop ? [] : text)).join(TEXT_SEPARATOR);
  const prompts = transcript.prompts.flatMap((text, index) => textsOf(text, startedAt + index, null));
  const recorded = { started_at: transcript.started_at, ended_at: transcript.ended_at };
  const loop = iterationsOf(transcript, timeOf);
  return {
    started_at: startedAt,
    prompts: inPlaces(prompts),
    responses: inPlaces(distinct(answers)),
    details: [
      ...transcript.files_edited.map((path): Detail => ["file", FROM_TRANSCRIPT, normalizePath(path), 0, 0]),
      ...transcript.attachments.map(
        (attachment, index): Detail => ["attachment", FROM_TRANSCRIPT, attachment, index, 0],
      ),
      ...transcript.tool_calls.map((call, index): Detail => ["tool", `${FROM_TRANSCRIPT}${index}`, call, index, 0]),
      ...(transcript.usage_estimated ? [["extra", "usage_estimated", true, RANKS.details, 0] satisfies Detail] : []),
    ],
    warnings: transcript.messages_dropped ? ["commentary_truncated"] : [],
    ...(commentary !== "" && { commentary: textsOf(commentary, 0, null) }),
    ...(origin !== "user" && { origin }),
    reading: {
      id: transcript.generation_id,
      usage,
      stop_status,
      is_timed: transcript.ended_at !== null,
      started_at: startedAt,
      hooks_started_at: null,
      ...(loop.length > 0 && { iterations: loop }),
      version: transcript.reader_version,
      origin,
      ...(origin === "plan" && planned_in !== null && { planned_in }),
      ...(transcript.copied && { is_copied: true }),
      ...(usage_by_model.length > 0 && { usage_by_model }),
      is_finished: transcript.finished,
      steps: prompts.length + messages.length + transcript.tool_calls.length,
      recorded,
      ...((recorded.started_at ?? recorded.ended_at) === null && { is_undated: true }),
      seen_at: seenAt,
    },
  };
}

/** A laptop cuts a long list of iterations, but the last message's `iteration` shows how many there were. */
function iterationsOf(
  { iterations, messages }: Transcript,
  timeOf: (time: number | null | undefined) => number | null,
): ReadIteration[] {
  const answers = new Map(messages.flatMap(({ text, ends_stop, iteration }) => (ends_stop ? [[iteration, text]] : [])));
  const length = Math.min(Math.max(iterations.length, (messages.at(-1)?.iteration ?? 0) + 1), LIMITS.loopWindowTurns);
  return Array.from({ length: length > 1 ? length : 0 }, (_, index) => {
    const [read, answer] = [iterations[index], answers.get(index)];
    return {
      ended_at: timeOf(read?.ended_at),
      usage: read?.usage ?? null,
      ...(read?.usage_by_model.length ? { usage_by_model: read.usage_by_model } : {}),
      files: read?.files_edited.map(normalizePath) ?? [],
      answer: answer === undefined ? null : digest(answer),
    };
  });
}

/** A loop's equal answers count once, as those of hooks do. */
function distinct(texts: Text[]): Text[] {
  return [...Map.groupBy(texts, ({ digest }) => digest).values()].flatMap(([first]) => first ?? []);
}

function inPlaces(texts: Text[]): Text[] {
  return texts.map((text, transcript_place) => ({ ...text, transcript_place }));
}
