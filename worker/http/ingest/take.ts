import { tableOf } from "../../../schema/agents/index.ts";
import type { Acknowledgement } from "../../../schema/api/outcomes.ts";
import { decode } from "../../../schema/decode.ts";
import type { Event, NoteEvent, NoteFields, TurnEvent } from "../../../schema/event.ts";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { Problem } from "../../../schema/problem.ts";
import { TURN_DETAILS_EVENT } from "../../../schema/turn-details.ts";
import { assertNotOffboarded } from "../../auth/identify.ts";
import type { Env } from "../../bindings.ts";
import { readDetails } from "../../core/details/schema.ts";
import { turnOfDetails } from "../../core/details/turn.ts";
import { type Envelope, turnOfEvent } from "../../core/merge/event-turn.ts";
import { idOfTurn, type Turn, userOf } from "../../core/merge/turn.ts";
import { claimOf, isSamePerson, ownNoteId } from "../../core/owners.ts";
import { retentionCutoff } from "../../core/retention.ts";
import { sanitizeNote, sanitizeTurn, sanitizeUser } from "../../core/sanitize.ts";
import { hasIdToHide } from "../../core/twins/hidden-id.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import { callObject, withDeadline } from "../../timing.ts";
import { askedWaitMs, STORE_WAIT_MS } from "../../turn/store-wait.ts";
import type { HandOver } from "./hand-over.ts";
import { readName, readTime } from "./headers.ts";
import type { IngestContext, Progress } from "./observe.ts";

/** `senderTime` is the capture time before any correction, which is the same each time that an event is sent. */
type EventEnvelope = Envelope & { senderTime: number | null };

/** A hook's input, and what its sender says of it. */
export type RawEvent = { bytes: Uint8Array } & Record<"agent" | "event" | "capturedAt", string | undefined>;

/** Makes an event durable, and says what became of it. It notes in `progress` how far it got, for the reports. */
export async function takeRawEvent(
  c: IngestContext,
  raw: RawEvent,
  handOver: HandOver,
  progress: Progress,
): Promise<Acknowledgement> {
  const { clock, identity } = c.var;
  const senderTime = readTime(raw.capturedAt);
  const sender = {
    at: clock(senderTime),
    tokenUser: identity.user,
    headerUser: readName(c.req.header("turnlog-user")),
  };
  progress.capturedAt = sender.at;
  const { payload, warnings } = decode(raw.bytes);
  progress.recognized = recognize(payload, { agent: raw.agent, event: raw.event });
  if (progress.recognized.eventName === TURN_DETAILS_EVENT) {
    progress.details = readDetails(payload, configurationOf(c.env).masks.stamp);
    refuseOffboarded(c.env, sender, progress.details.user_email);
    progress.acknowledgement = await takeTurn(c.env, turnOfDetails(progress.details, { ...sender, clock }), handOver);
  } else {
    progress.event = normalize(progress.recognized);
    progress.acknowledgement = await takeEvent(c.env, progress.event, { ...sender, warnings, senderTime }, handOver);
  }
  return progress.acknowledgement;
}

async function takeEvent(
  env: Env,
  event: Event,
  envelope: EventEnvelope,
  handOver: HandOver,
): Promise<Acknowledgement> {
  if (event.kind === "ignored") return { outcome: "ignored", exchange_id: null, cause: event.cause };
  refuseOffboarded(env, envelope, event.userEmail);
  if (envelope.at < retentionCutoff(configurationOf(env).settings, Date.now())) {
    return { outcome: "ignored", exchange_id: null, cause: "expired" };
  }
  if (event.kind === "note") return takeNote(env, event, envelope);
  const acknowledgement = await takeTurn(env, turnOfEvent(event, envelope), handOver);
  const { conversationId } = event;
  const fields = loopNoteOf(event, envelope);
  if (conversationId && fields) await takeNote(env, { ...event, kind: "note", conversationId, fields }, envelope);
  return acknowledgement;
}

/** A personal token says whose an event is. With a shared one, either name that the event gives is enough to refuse it. */
export function refuseOffboarded(
  env: Env,
  { tokenUser, headerUser }: Pick<Envelope, "tokenUser" | "headerUser">,
  payloadUser: string | null,
): void {
  for (const name of tokenUser === null ? [payloadUser, headerUser] : []) {
    if (name !== null) assertNotOffboarded(sanitizeUser(name, configurationOf(env).redactor));
  }
}

/** A turn keeps only one stop. Loops need each follow-up's stop, and an interruption, so those also become notes. */
function loopNoteOf(event: TurnEvent, { senderTime, at }: EventEnvelope): NoteFields | null {
  const { agent, generationId: generation_id, stop, response } = event;
  if (stop?.isFollowUp)
    return { type: "iteration", generation_id, captured_at: Math.max(0, senderTime ?? at), response };
  if (stop?.status !== "aborted" && stop?.status !== "error") return null;
  const mayEndLoop = stop.loopCount || tableOf(agent)?.followUps === "same_turn";
  return mayEndLoop ? { type: "interruption", generation_id, status: stop.status } : null;
}

async function takeTurn(env: Env, raw: Turn, handOver: HandOver): Promise<Acknowledgement> {
  const masked = sanitizeTurn(raw, configurationOf(env).redactor);
  const { turn, isErased } = hasIdToHide(masked)
    ? await (await openStore(env)).hideIds(masked)
    : { turn: masked, isErased: false };
  const exchange_id = idOfTurn(turn);
  if (isErased) return { outcome: "ignored", exchange_id, cause: "erased" };
  const outcome = await handOver(turn);
  if (outcome === "foreign") throw foreignTurn();
  return outcome === "erased" || outcome === "expired"
    ? { outcome: "ignored", exchange_id, cause: outcome }
    : { outcome, exchange_id };
}

/**
 * A note is never merged, so it goes straight to the store. If that fails or is slow, a `NoteObject` holds it and tries
 * again.
 */
async function takeNote(env: Env, event: NoteEvent, { at, tokenUser, headerUser }: Envelope): Promise<Acknowledgement> {
  const user = tokenUser ?? event.userEmail ?? headerUser;
  const { redactor } = configurationOf(env);
  const note = sanitizeNote({ ...event, user, at }, redactor);
  const writing = openStore(env).then(async (store) => {
    // Only a decision's owner is checked here. The other notes about a turn come with a stop, which the turn's object
    // has checked.
    const { stored } = note.type === "decision" ? await store.lookUp(note.exchange_id) : { stored: null };
    const claim = {
      owner: tokenUser && note.user,
      user: note.user,
      headerUser: headerUser && sanitizeUser(headerUser, redactor),
    };
    const isAnothers = stored !== null && userOf(stored) !== null && !isSamePerson(claimOf(stored), claim, "live");
    return isAnothers ? ["foreign" as const] : store.putNotes([note]);
  });
  const written = await withDeadline(writing, STORE_WAIT_MS).catch(
    (error) => void askedWaitMs("storing a note", error),
  );
  const [outcome] = written ?? [];
  if (!outcome)
    return {
      outcome: await callObject(async () => env.NOTES.getByName(ownNoteId(note)).hold(note)),
      exchange_id: null,
    };
  if (outcome === "foreign") throw foreignTurn();
  if (outcome === "erased" || outcome === "expired") return { outcome: "ignored", exchange_id: null, cause: outcome };
  return { outcome: outcome === "created" ? "recorded" : "duplicate", exchange_id: null };
}

function foreignTurn(): Problem {
  return new Problem("foreign_turn", "This turn is another user's. Send its events with the token that began it.");
}
