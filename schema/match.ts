// Which turn is this? Some agents give a turn one id in their hooks and another in their history, so the two must be
// paired by what they have in common, or the turn would be stored twice. The laptop and the server both ask here.
//
// A history with exact times is paired by them: a hook that ends a turn runs just after that turn's last record. Any
// other is paired by its texts. Texts repeat ("go on", "Done."), so the best evidence is used first, and each turn once.
import { shortDigest } from "./short-digest.ts";
import { MINUTE, SECOND } from "./time.ts";

/** What is compared of a turn. It holds digests, and no text. */
export type Sketch = {
  id: string;
  startedAt: number | null;
  /** Only where it is exact, and by the laptop's own clock. */
  endedAt: number | null;
  /** From `sketchPrompt` and `sketchAnswer`. */
  prompt: string | null;
  answer: string[];
  /** Digests of some edited paths. They match a turn of which the hooks reported only edits. */
  edits?: string[];
};

export type HistorySketch = Sketch & {
  isAborted: boolean;
  /** The turn was in the history by this time, so a hook's turn that began later is another. */
  seenAt: number;
};

/** `historyId` is set once the turn has been paired. */
export type HookSketch = Sketch & { historyId: string | null };

/** A pair that is not sure may give way to a better one when a lagging history catches up. */
export type Pair<Read, Hooked> = { read: Read; hooked: Hooked; isSure: boolean };

/** How long after a turn's last record its hook may run. `most` applies if the prompt and the answer both agree. */
export const HOOK_DELAY_MS = { least: -SECOND, usual: 10 * SECOND, most: 2 * MINUTE } as const;
/** Within this, a start that is known only to the minute agrees with a hook's. */
const SAME_MINUTE_MS = 2 * MINUTE;
const ENDING_CHARACTERS = 200;
/** The index in `EVIDENCE` from which a match is not sure. */
const FIRST_DOUBTFUL = 3;

export function sketchPrompt(prompt: string): string {
  return shortDigest(withoutSpacing(prompt));
}

/**
 * A hook's answer is the last message, or all that was said, or that and earlier answers too. So there are digests of
 * several endings: two sketches that share one probably have the same answer, and two that share more surely have.
 */
export function sketchAnswer(messages: readonly string[]): string[] {
  const last = messages.at(-1)?.trimEnd();
  if (!last) return [];
  const lastLine = `\n${endingOf(last.slice(last.lastIndexOf("\n") + 1))}`;
  const all = messages
    .slice(-ENDING_CHARACTERS)
    .map((text) => endingOf(text))
    .join("");
  return [...new Set([endingOf(last), endingOf(all), lastLine])].map(shortDigest);
}

/** The last characters that are not spacing. It reads no more of a long text than it needs. */
function endingOf(text: string, reach = 2 * ENDING_CHARACTERS): string {
  const ending = withoutSpacing(text.slice(-reach)).slice(-ENDING_CHARACTERS);
  return ending.length === ENDING_CHARACTERS || reach >= text.length ? ending : endingOf(text, 4 * reach);
}

export function sharedEndings(a: readonly string[], b: readonly string[]): number {
  return a.filter((digest) => b.includes(digest)).length;
}

/** Both lists are of one conversation, in order, and without subagents. */
export function matchTurns<Read extends HistorySketch, Hooked extends HookSketch>(
  history: readonly Read[],
  hooks: readonly Hooked[],
): Pair<Read, Hooked>[] {
  const byId = new Map(history.map((read) => [read.id, read]));
  const known = hooks.flatMap((hooked) => {
    const read = byId.get(hooked.historyId ?? "");
    return read ? { read, hooked, isSure: true } : [];
  });
  const free = hooks.filter(({ historyId }) => historyId === null);
  const timed = history.filter(({ endedAt }) => endedAt !== null);
  const untimed = history.filter(({ endedAt }) => endedAt === null);
  const taken = new Set<Read | Hooked>();
  return [...known, ...pairsByTime(timed, free), ...pairsByText(untimed, free)].filter(({ read, hooked }) => {
    if (taken.has(read) || taken.has(hooked)) return false;
    taken.add(read).add(hooked);
    return true;
  });
}

/** A hook belongs to the last turn that had begun when it ran. An interrupted turn has no such hook. */
function pairsByTime<Read extends HistorySketch, Hooked extends HookSketch>(
  history: readonly Read[],
  hooks: readonly Hooked[],
): Pair<Read, Hooked>[] {
  return hooks.flatMap((hooked) => {
    const at = hooked.endedAt ?? Number.NaN;
    const read = history.findLast(({ startedAt }) => (startedAt ?? 0) <= at);
    if (!read || read.isAborted) return [];
    const { isSamePrompt, endings } = compare(read, hooked);
    const agreements = Number(isSamePrompt) + Number(endings > 0);
    const delay = at - (read.endedAt ?? 0);
    const isInTime = delay >= HOOK_DELAY_MS.least && delay <= HOOK_DELAY_MS[agreements === 2 ? "most" : "usual"];
    const isSure = delay <= HOOK_DELAY_MS.usual && (endings > 0 || hooked.answer.length === 0);
    const isLater = (hooked.startedAt ?? 0) > read.seenAt;
    return agreements > Number(isLater && hooked.answer.length > 0 && read.answer.length > 0) && isInTime
      ? { read, hooked, isSure }
      : [];
  });
}

type Likeness = {
  isSamePrompt: boolean;
  endings: number;
  isSameMinute: boolean;
  /** A follow-up or a queued message has no prompt in hooks. */
  lacksPrompt: boolean;
  /** One side has no answer, as after an interrupt or a missed hook. */
  lacksAnswer: boolean;
  sharesEdit: boolean;
};

/**
 * Ways for two turns to match, the strongest first. `isAskedLater` says that a later hook, which has no answer yet, has
 * the read turn's prompt.
 */
const EVIDENCE: ((likeness: Likeness, isAskedLater: boolean) => boolean)[] = [
  ({ isSamePrompt, endings }) => isSamePrompt && endings > 1,
  ({ isSamePrompt, endings }) => isSamePrompt && endings > 0,
  ({ lacksPrompt, endings }, isAskedLater) => lacksPrompt && endings > 1 && !isAskedLater,
  ({ isSamePrompt, lacksAnswer, isSameMinute }) => isSamePrompt && (lacksAnswer || isSameMinute),
  ({ endings, lacksPrompt, isSameMinute }) => endings > 0 && (lacksPrompt || (endings > 1 && isSameMinute)),
  ({ sharesEdit, lacksPrompt, lacksAnswer }) => sharesEdit && lacksPrompt && lacksAnswer,
];

/** Every possible pair, the best first. Among equals the latest come first, since hooks cover a history's end. */
function pairsByText<Read extends HistorySketch, Hooked extends HookSketch>(
  history: readonly Read[],
  hooks: readonly Hooked[],
): Pair<Read, Hooked>[] {
  const byDigest = new Map<string | null, Hooked[]>();
  for (const hooked of hooks.toReversed()) {
    for (const digest of digestsOf(hooked)) {
      if (!byDigest.get(digest)?.push(hooked)) byDigest.set(digest, [hooked]);
    }
  }
  byDigest.delete(null);
  const unanswered = hooks.filter(({ prompt, answer }) => prompt !== null && answer.length === 0);
  const askedAt = new Map(unanswered.map(({ prompt, startedAt }) => [prompt, startedAt ?? 0]));
  const ranked = history.toReversed().flatMap((read) => {
    const sharing = new Set(digestsOf(read).flatMap((digest) => byDigest.get(digest) ?? []));
    return [...sharing].flatMap((hooked) => {
      const likeness = compare(read, hooked);
      const isAskedLater = (askedAt.get(read.prompt) ?? 0) > (hooked.startedAt ?? 0);
      const kind = EVIDENCE.findIndex((holds) => holds(likeness, isAskedLater));
      if (kind < 0 || (hooked.startedAt ?? 0) > read.seenAt) return [];
      const isSure = kind < FIRST_DOUBTFUL && (likeness.isSameMinute || read.startedAt === null);
      return { read, hooked, isSure, rank: 2 * kind + Number(!likeness.isSameMinute) };
    });
  });
  return ranked.sort((a, b) => a.rank - b.rank);
}

function compare(read: Sketch, hooked: Sketch): Likeness {
  return {
    isSamePrompt: read.prompt !== null && read.prompt === hooked.prompt,
    endings: sharedEndings(read.answer, hooked.answer),
    isSameMinute: Math.abs((read.startedAt ?? Number.NaN) - (hooked.startedAt ?? Number.NaN)) <= SAME_MINUTE_MS,
    lacksPrompt: hooked.prompt === null,
    lacksAnswer: read.answer.length === 0 || hooked.answer.length === 0,
    sharesEdit: hooked.edits?.some((edit) => read.edits?.includes(edit)) ?? false,
  };
}

function digestsOf({ prompt, answer, edits = [] }: Sketch): (string | null)[] {
  return [prompt, ...answer, ...edits];
}

export function withoutSpacing(text: string): string {
  return text.replace(/\s+/g, "");
}
