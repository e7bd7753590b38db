// A turn may be erased before its twin has arrived. So its sketch stays in the record of erasures, as a ghost, and a new turn
// that the matcher pairs with a ghost is refused.
import { Buffer } from "node:buffer";
import * as z from "zod";
import { tableOf } from "../../../schema/agents/index.ts";
import { HOOK_DELAY_MS, matchTurns } from "../../../schema/match.ts";
import { type Erasures, FOREVER, ownSubject, stretchSubject, subjectOf, userSubject } from "../erasures.ts";
import { hasHookText, hasText, type Turn, userOf } from "../merge/turn.ts";
import { inOrder } from "./pair.ts";
import { sketchHistory, type Twin, twinOf, twinsIn } from "./sketch.ts";

/** A turn this long does not recur by chance, as "go on" with "Done." does. */
const DISTINCT_CHARACTERS = 60;

/** This is stored. `user` is the subject of its user, and `seenAt` is set on a history's turn. */
const ghostSchema = z.object({
  user: z.string(),
  isForEveryone: z.boolean(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
  prompt: z.string().nullable(),
  answer: z.array(z.string()),
  seenAt: z.number().optional(),
});

/** What the subjects of a conversation's ghosts begin with. */
export function ghostsPrefix(conversationId: string): string {
  return `${subjectOf("ghosts", conversationId)}~`;
}

/** A turn that had both its ids needs no ghost. */
export function ghostsOf(turn: Turn, isForEveryone: boolean, now: number): Erasures {
  const conversationId = twinsIn(turn);
  if (conversationId === null || !hasText(turn)) return {};
  const { hooks, history } = twinOf(turn);
  const ghost = ghostSchema.safeParse({
    ...(hooks ?? history),
    user: userSubject(userOf(turn)),
    isForEveryone,
  }).data;
  return ghost
    ? { [ghostsPrefix(conversationId) + Buffer.from(JSON.stringify(ghost)).toString("base64url")]: now }
    : {};
}

/** Those of one user's new turns, none of which has a stored twin, whose twin was erased. `ghosts` are their conversation's. */
export function findErasedTwins(fresh: readonly Twin[], ghosts: Erasures, isLive: boolean): Set<Twin> {
  const user = userSubject(fresh[0]?.claim.user ?? null);
  const own = Object.entries(ghosts).flatMap(([id, erasedAt]) => {
    const ghost = parseGhost(id);
    return ghost && (ghost.isForEveryone || ghost.user === user) ? { ...ghost, id, erasedAt } : [];
  });
  const erasedHooks = own.flatMap((ghost) => (ghost.seenAt === undefined ? { ...ghost, historyId: null } : []));
  const erasedHistory = own.flatMap(({ seenAt, ...ghost }) =>
    seenAt === undefined ? [] : { ...ghost, seenAt, isAborted: false },
  );
  const history = fresh.flatMap((twin) => (twin.history ? { ...twin.history, twin } : []));
  const hooks = fresh.flatMap((twin) => (twin.hooks ? { ...twin.hooks, historyId: null, twin } : []));
  // Anyone can send a turn into another's conversation and erase it, so its time alone bars nobody else's.
  const bars = (ghost: z.infer<typeof ghostSchema>, { prompt }: Twin): boolean =>
    [user, userSubject(null)].includes(ghost.user) || (prompt !== null && ghost.prompt === prompt);
  return new Set([
    // A back-fill's times may be a file's, but a live turn that starts after the erasure is another.
    ...matchTurns(inOrder(history), inOrder(erasedHooks)).flatMap(({ read, hooked }) =>
      !bars(hooked, read.twin) || (isLive && (read.startedAt ?? 0) > hooked.erasedAt) ? [] : read.twin,
    ),
    ...matchTurns(inOrder(erasedHistory), inOrder(hooks)).flatMap(({ read, hooked }) =>
      bars(read, hooked.twin) ? hooked.twin : [],
    ),
  ]);
}

/**
 * Cursor's history names its turns after their file, so a duplicate of a chat has other ids, and may have other times. So an
 * erased turn's words are barred too, from its user's history: for good, or if they are few, in turns that have begun by now.
 */
export function copyBarsOf(turn: Turn, now: number): Erasures {
  const characters = [...turn.prompts, ...turn.responses].reduce((sum, { text }) => sum + text.length, 0);
  return Object.fromEntries(wordSubjects(turn).map((one) => [one, characters < DISTINCT_CHARACTERS ? now : FOREVER]));
}

/** What hooks captured is no copy, whatever its words. */
export function copySubjects(turn: Turn): string[] {
  return turn.reading?.id === turn.generation_id && !hasHookText(turn) ? wordSubjects(turn) : [];
}

function wordSubjects(turn: Turn): string[] {
  if (tableOf(turn.agent)?.transcriptMatch !== "text") return [];
  const { prompt, answer } = sketchHistory(turn);
  return prompt === null ? [] : [ownSubject(subjectOf("copy", JSON.stringify([prompt, answer[0]])), userOf(turn))];
}

/**
 * Release 0.2.0 left no ghosts, only the stretch of the conversation in which an erased turn ran. This gives the subject, and
 * the time, that show a history's turn to lie in one. Without exact times, any stretch may be its own.
 */
export function earlierErasureOf({ history }: Twin, conversationId: string): { subject: string; startedAt: number } {
  if (history?.endedAt == null) return { subject: stretchSubject(conversationId, FOREVER), startedAt: 0 };
  return {
    subject: stretchSubject(conversationId, history.endedAt + HOOK_DELAY_MS.usual),
    startedAt: history.startedAt ?? 0,
  };
}

/** An import can bring any subject. */
function parseGhost(subject: string): z.infer<typeof ghostSchema> | undefined {
  try {
    return ghostSchema.parse(JSON.parse(Buffer.from(subject.slice(33), "base64url").toString()));
  } catch {
    return undefined;
  }
}
