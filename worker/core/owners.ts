// Whose a turn is. It belongs to the person whom it first names, by a personal token or through a shared one, and a write for
// anyone else never changes, moves, reveals or erases it. Every way in asks here: events, details, notes, back-fills, imports.
import type { Note } from "../../schema/api/conversation.ts";
import { withoutSpacing } from "../../schema/match.ts";
import { isNamedByAgent } from "./merge/event-turn.ts";
import { joinTexts } from "./merge/half.ts";
import { mergeTurns } from "./merge/merge.ts";
import { type Half, hasHookText, hasText, isCapturedLive, type Turn, userOf } from "./merge/turn.ts";
import { digest } from "./text/digest.ts";

/**
 * Where a write comes from. A laptop's is checked against its token, an admin's `import` by its names, and the
 * `store`'s own not.
 */
export type Source = "live" | "backfill" | "import" | "store";

/** `owner` is a personal token's user. Through a shared token a laptop can have two names: its agent's, and its header's. */
export type Claim = { owner: string | null; user: string | null; headerUser: string | null };

/** `join_unnamed` adds to a turn that names nobody, without making it the writer's. */
export type Verdict = "join" | "join_unnamed" | "replace" | "refuse";

export function claimOf(turn: Turn): Claim {
  return { owner: turn.owner, user: userOf(turn), headerUser: turn.owner === null ? (turn.header_user ?? null) : null };
}

/** Whether a write may add to what is held by their names alone. */
export function isSamePerson(held: Claim, write: Claim, source: Source): boolean {
  if (source === "store" || (source === "import" && (held.user === null || write.user === null))) return true;
  if (held.owner !== null && source !== "import") return write.owner === held.owner;
  if (write.user === null || write.user === held.user) return true;
  if (held.user === null) return false;
  return write.user === held.headerUser || (write.headerUser === held.user && held.user === held.headerUser);
}

/** `cameFirst` says that the write was acknowledged before the other was stored, and has waited in its object since. */
export function judge(held: Turn, write: Turn, source: Source, cameFirst = false): Verdict {
  const [theirs, its] = [claimOf(held), claimOf(write)];
  if (isSamePerson(theirs, its, source)) return "join";
  if (theirs.user === null) return judgeUnnamed(held, write);
  // Release 0.2.0 kept only the agent's name for a person, and a transcript is sent under the header's.
  const mayBeOtherName =
    theirs.owner === null && theirs.headerUser === null && its.user === its.headerUser && isNamedByAgent(held);
  if (mayBeOtherName && hasHookText(held) && !hasHookText(write) && hasEveryPrompt(write, held)) return "join_unnamed";
  // Events without text, such as a stop, do not reserve an id for their sender.
  if (!hasText(held)) return hasText(write) ? "replace" : "refuse";
  // People copy transcripts, so a turn that only a transcript told of is replaced by a hook's that has the same words.
  const isProven = cameFirst || sharesText(write, held, "prompts") || sharesText(write, held, "responses");
  return !isCapturedLive(held) && isCapturedLive(write) && isProven ? "replace" : "refuse";
}

/** The turn after a write that was not refused. */
export function applyVerdict(verdict: Exclude<Verdict, "refuse">, held: Turn, write: Turn): Turn {
  if (verdict === "replace") return write;
  if (verdict === "join") return mergeTurns(held, write);
  return mergeTurns(held, { ...write, owner: null, header_user: undefined, facts: { ...write.facts, user: null } });
}

/**
 * A note's id is a digest of its words, so two people can send the same one. The second then gets an id of their own, and a
 * repeat that names nobody changes nothing.
 */
export function placeNote(
  note: Note,
  read: (id: string) => Note | undefined,
): { added: Note; stored: Note | undefined } {
  const stored = read(note.id);
  if (note.user === null) return { added: stored?.user ? stored : note, stored };
  const id = ownNoteId(note);
  const own = read(id);
  const isAnothers = (stored?.user ?? note.user) !== note.user;
  return own || isAnothers ? { added: { ...note, id }, stored: own } : { added: note, stored };
}

export function ownNoteId({ id, user }: Note): string {
  return digest(`${id}\n${user}`);
}

/**
 * A turn that names nobody is claimed by sending its prompt, not just its id. Any other write may only add a missing
 * response.
 */
function judgeUnnamed(held: Turn, write: Turn): Verdict {
  const hasPrompt = textsOf(held, "prompts").length > 0;
  // If it has no prompt, a shared token may claim it outright, since its holder could add a prompt and then send that again.
  if (!hasText(held) || (hasPrompt ? hasEveryPrompt(write, held) : write.owner === null)) return "join";
  const addsResponse = write.responses.length > 0 && held.responses.length > 0 && !sharesText(write, held, "responses");
  return write.prompts.length > 0 || write.reading || addsResponse ? "refuse" : "join_unnamed";
}

function hasEveryPrompt(write: Turn, held: Turn): boolean {
  const shown = [...textsOf(write, "prompts"), withoutSpacing(joinTexts(write.prompts) ?? "")];
  const prompts = textsOf(held, "prompts");
  return prompts.length > 0 && prompts.every((text) => shown.includes(text));
}

function sharesText(a: Turn, b: Turn, half: Half): boolean {
  const texts = textsOf(a, half);
  return textsOf(b, half).some((text) => texts.includes(text));
}

function textsOf(turn: Turn, half: Half): string[] {
  return turn[half].flatMap(({ text, is_placeholder }) => (is_placeholder || text === "" ? [] : withoutSpacing(text)));
}
