// Loose edits are those of a Cursor subagent, which come under an id of its own, with no prompt before them and no stop
// after. The server makes an exchange of them. Details are normally sent at a stop, so these are sent with each edit
// instead. Otherwise that exchange would have no repository and no fingerprints.

import type { AgentName } from "../../schema/agents/index.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import { TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import type { Checkouts } from "./checkouts.ts";
import { fingerprintsOf, noteWritten } from "./fingerprints.ts";
import { type HookEvent, rootsOfEvent } from "./hook-event.ts";
import type { Log } from "./log.ts";
import type { Verdict } from "./privacy.ts";

const KEPT_SUBAGENTS = 10;

type Context = {
  checkouts: Checkouts;
  masks: readonly string[];
  queue(details: TurnDetails, capturedAt: number): void;
};

/** For an edit of a turn that no prompt began. */
export function noteLooseEdit(log: Log, event: HookEvent, masks: readonly string[]): void {
  const id = event.edit?.generationId;
  if (!id) return;
  const known = log.looseEdits?.find((one) => one.id === id) ?? { id, sent: null };
  noteWritten(known, event, masks);
  log.looseEdits = [...(log.looseEdits ?? []).filter((one) => one !== known), known].slice(-KEPT_SUBAGENTS);
}

export async function queueLooseEdits(
  log: Log,
  verdicts: ReadonlyMap<HookEvent, Verdict>,
  context: Context,
): Promise<void> {
  for (const loose of log.looseEdits ?? []) {
    const own = [...verdicts].filter(([{ edit }]) => edit?.generationId === loose.id);
    const [event] = own.at(-1) ?? [];
    const sent = shortDigest(JSON.stringify([loose.written]));
    if (!event || sent === loose.sent || own.some(([, verdict]) => verdict !== "allowed")) continue;
    const files = loose.written?.files.map(([path]) => path) ?? [];
    const checkout = await context.checkouts.of(rootsOfEvent(event), files, Date.now() - event.at);
    if (!checkout) continue;
    const fingerprints = await fingerprintsOf({ hooked: loose.written }, checkout, context.checkouts, context.masks);
    const details: TurnDetails = {
      hook_event_name: TURN_DETAILS_EVENT,
      agent: event.agent as AgentName,
      generation_id: loose.id,
      conversation_id: event.conversationId,
      user_email: event.userEmail,
      workspace_roots: rootsOfEvent(event),
      transcript: null,
      checkout,
      problem: null,
      ...(fingerprints && { fingerprints }),
    };
    context.queue(details, event.at);
    loose.sent = sent;
  }
}
