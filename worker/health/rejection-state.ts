import type { Rejection } from "../../schema/api/status.ts";
import { currentLaptops } from "./laptops.ts";
import type { StoredReports } from "./report-keeper.ts";

/** Refusals of the token and not of the event. The laptop keeps the event, and sends it once it is let in. */
export const LOCKOUT_CODES = ["unauthorized", "forbidden"];

/** The refusals, each with whether it still needs attention. */
export function rejectionsWithState({ rejection, sender, acknowledgedUntil }: StoredReports): Rejection[] {
  const known = new Set(sender.map(({ id }) => id));
  const lockedOut = new Set(currentLaptops(sender).flatMap(({ id, locked_out }) => (locked_out ? id : [])));
  return rejection.map(({ is_stray, ...refusal }) => {
    const { code, sender_id: id, at } = refusal;
    const isCleared = LOCKOUT_CODES.includes(code) && id !== null && known.has(id) && !lockedOut.has(id);
    const isAcknowledged = at <= (acknowledgedUntil ?? "");
    return { ...refusal, state: is_stray ? "stray" : isCleared ? "cleared" : isAcknowledged ? "acknowledged" : "open" };
  });
}
