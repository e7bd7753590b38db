// A turn may be erased before its twin has arrived. So its sketch (digests and times, no text) stays in the record of
// erasures, and a new turn that the matcher pairs with such an erased sketch is refused.
import { Buffer } from "node:buffer";
import * as z from "zod";
import { tableOf } from "../../../schema/agents/index.ts";
import { HOOK_DELAY_MS, matchTurns } from "../../../schema/match.ts";
import { type Erasures, FOREVER, ownSubject, stretchSubject, subjectOf, userSubject } from "../erasures.ts";
import { hasHookText, hasText, type Turn, userOf } from "../merge/turn.ts";
import { inOrder } from "./pair.ts";
import { sketchHistory, type Twin, twinConversationOf, twinOf } from "./sketch.ts";

/** A turn this long does not recur by chance, as "go on" with "Done." does. */
const DISTINCT_CHARACTERS = 60;

/** This is stored. `user` is the subject of its user, and `seenAt` is set on a history's turn. */
const erasedSketchSchema = z.object({
  user: z.string(),
  isForEveryone: z.boolean(),
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
  prompt: z.string().nullable(),
  answer: z.array(z.string()),
  seenAt: z.number().optional(),
});

/** What the subjects of a conversation's erased sketches begin with. */
export function erasedSketchPrefix(conversationId: string): string {
  return `${subjectOf("ghosts", conversationId)}~`;
}

/** The entry that records a turn's sketch. There is none if both its ids are known, since those are refused directly. */
export function erasedSketchOf(turn: Turn, isForEveryone: boolean, now: number): Erasures {
  const conversationId = twinConversationOf(turn);
  if (conversationId === null || !hasText(turn)) return {};
  const { hooks, history } = twinOf(turn);
  const sketch = erasedSketchSchema.safeParse({
    ...(hooks ?? history),
    user: userSubject(userOf(turn)),
    isForEveryone,
  }).data;
  return sketch
    ? { [erasedSketchPrefix(conversationId) + Buffer.from(JSON.stringify(sketch)).toString("base64url")]: now }
    : {};
}

/** Which of one user's new turns are twins of erased ones. `sketches` are those of the turns' conversation. */
export function findErasedTwins(fresh: readonly Twin[], sketches: Erasures, isLive: boolean): Set<Twin> {
  const user = userSubject(fresh[0]?.claim.user ?? null);
  const own = Object.entries(sketches).flatMap(([id, erasedAt]) => {
    const sketch = parseErasedSketch(id);
    return sketch && (sketch.isForEveryone || sketch.user === user) ? { ...sketch, id, erasedAt } : [];
  });
  const erasedHooks = own.flatMap((sketch) => (sketch.seenAt === undefined ? { ...sketch, historyId: null } : []));
  const erasedHistory = own.flatMap(({ seenAt, ...sketch }) =>
    seenAt === undefined ? [] : { ...sketch, seenAt, isAborted: false },
  );
  const history = fresh.flatMap((twin) => (twin.history ? { ...twin.history, twin } : []));
  const hooks = fresh.flatMap((twin) => (twin.hooks ? { ...twin.hooks, historyId: null, twin } : []));
  // Anyone can send a turn into another's conversation and erase it, so another user's sketch must have the same prompt.
  const applies = (sketch: z.infer<typeof erasedSketchSchema>, { prompt }: Twin): boolean =>
    [user, userSubject(null)].includes(sketch.user) || (prompt !== null && sketch.prompt === prompt);
  return new Set([
    // A back-fill's times may be a file's, but a live turn that starts after the erasure is another.
    ...matchTurns(inOrder(history), inOrder(erasedHooks)).flatMap(({ read, hooked }) =>
      !applies(hooked, read.twin) || (isLive && (read.startedAt ?? 0) > hooked.erasedAt) ? [] : read.twin,
    ),
    ...matchTurns(inOrder(erasedHistory), inOrder(hooks)).flatMap(({ read, hooked }) =>
      applies(read, hooked.twin) ? hooked.twin : [],
    ),
  ]);
}

/**
 * Cursor's history names its turns after their file, so a duplicate of a chat has other ids, and may have other times. So an
 * erased turn's words are refused from its user's transcripts too: for good, or if it is short, in turns that have begun by now.
 */
export function copyTombstonesOf(turn: Turn, now: number): Erasures {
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
 * Release 0.2.0 kept no erased sketches, only the stretch of the conversation in which an erased turn ran. This gives
 * the subject, and the time, that show a history's turn to lie in one. Without exact times, any stretch may be its own.
 */
export function earlierErasureOf({ history }: Twin, conversationId: string): { subject: string; startedAt: number } {
  if (history?.endedAt == null) return { subject: stretchSubject(conversationId, FOREVER), startedAt: 0 };
  return {
    subject: stretchSubject(conversationId, history.endedAt + HOOK_DELAY_MS.usual),
    startedAt: history.startedAt ?? 0,
  };
}

/** An import can bring any subject. */
function parseErasedSketch(subject: string): z.infer<typeof erasedSketchSchema> | undefined {
  try {
    return erasedSketchSchema.parse(JSON.parse(Buffer.from(subject.slice(33), "base64url").toString()));
  } catch {
    return undefined;
  }
}
