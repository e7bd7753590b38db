// Decides each transcript turn's home: the id under which it is stored. That is its hook twin's id if it has one, and else its
// own. Where the laptop has not named the twin, the server guesses. It guesses afresh each time from all that is known, so the
// result does not depend on what arrived first.
import { type HistorySketch, matchTurns, type Sketch, sharedEndings } from "../../../schema/match.ts";
import { compareText, jsonBytes } from "../../../schema/measure.ts";
import type { Turn } from "../merge/turn.ts";
import { isHiddenId, mayBeSameId } from "./hidden-id.ts";
import type { Twin } from "./sketch.ts";

/** A guess keeps the transcript's own texts up to this size. Undoing one for a longer turn uses the hooks' texts instead. */
const GUESS_BYTES = 64 * 1024;

export type Home = { generationId: string; isGuess: boolean };

/** The home of each history's id among these, which are one person's in one conversation. */
export function findHomes(stored: readonly Twin[], incoming: readonly Twin[]): Map<string, Home> {
  const isNamed = ({ pairing }: Twin): boolean => pairing === "named";
  // A guess that comes with an import was another server's, and is taken at its word.
  const claims = [...stored.filter(isNamed), ...incoming.filter((twin) => isNamed(twin) || twin.pairing === "guessed")];
  const homes = new Map<string, Home>();
  const taken = new Set<string>();
  for (const { generationId, historyId, pairing } of claims.toReversed()) {
    if (historyId === null || homes.has(historyId) || taken.has(generationId)) continue;
    homes.set(historyId, { generationId, isGuess: pairing === "guessed" });
    taken.add(generationId);
  }

  const all = [...stored, ...incoming];
  const historyIds = new Set(all.map(({ historyId }) => historyId));
  const [hooks, history] = [new Map<string, Sketch>(), new Map<string, HistorySketch>()];
  for (const twin of all) {
    // A line that was imported without its merging data looks like a hook's, whichever id it has.
    if (twin.hooks && historyIds.has(twin.generationId)) {
      if (!homes.has(twin.generationId))
        homes.set(twin.generationId, { generationId: twin.generationId, isGuess: false });
    } else if (twin.hooks && !taken.has(twin.generationId)) hooks.set(twin.generationId, twin.hooks);
    if (twin.history) history.set(twin.history.id, seenFirst(history.get(twin.history.id), twin.history));
  }
  const free = inOrder([...history.values()].filter(({ id }) => !homes.has(id)));
  const unpaired = inOrder([...hooks.values()]).map((sketch) => ({ ...sketch, historyId: null }));
  for (const { read, hooked } of matchTurns(free, unpaired))
    homes.set(read.id, { generationId: hooked.id, isGuess: true });
  for (const id of historyIds) if (id !== null && !homes.has(id)) homes.set(id, { generationId: id, isGuess: false });
  return homes;
}

/**
 * People copy transcripts. This finds, among turns that only a transcript has, those that somebody else's hooks captured.
 * Only sure matches count, since the copy is then removed.
 */
export function findCopies<Read extends Twin, Hooked extends Twin>(
  read: readonly Read[],
  hooked: readonly Hooked[],
): Map<Read, Hooked> {
  const history = read.flatMap((twin) => (twin.pairing === "history" && twin.history ? { ...twin.history, twin } : []));
  const hooks = hooked.flatMap((twin) => {
    const sketch = twin.hooks ?? { id: twin.generationId, startedAt: null, endedAt: null, prompt: null, answer: [] };
    return twin.hasHookText ? { ...sketch, historyId: twin.historyId, twin } : [];
  });
  const pairs = matchTurns(inOrder(history), inOrder(hooks)).filter(
    (pair) => pair.isSure && pair.read.prompt !== null && pair.read.prompt === pair.hooked.twin.prompt,
  );
  return new Map(pairs.map((pair) => [pair.read.twin, pair.hooked.twin]));
}

/** An import from another server has ids hidden under that server's key. This maps them to the same turns' ids here. */
export function findOtherSpellings(stored: readonly Twin[], incoming: readonly Twin[]): Map<string, string> {
  const known = new Set(stored.map(({ historyId }) => historyId));
  const free = new Set(stored.filter(({ historyId }) => isHiddenId(historyId ?? "")).toReversed());
  const spellings = new Map<string, string>();
  for (const { historyId, prompt, history } of free.size > 0 ? incoming : []) {
    if (historyId === null || known.has(historyId)) continue;
    const alike = [...free].filter((twin) => twin.prompt === prompt && mayBeSameId(historyId, twin.historyId ?? ""));
    const same =
      alike.find((twin) => sharedEndings(twin.history?.answer ?? [], history?.answer ?? []) > 0) ??
      alike.find((twin) => !twin.history?.answer.length || !history?.answer.length);
    if (same?.historyId && free.delete(same)) spellings.set(historyId, same.historyId);
  }
  return spellings;
}

/** A history's turn, as it is written to its home. With a guess goes what is needed to take it back. */
export function atHome(turn: Turn, { generationId, isGuess }: Home): Turn {
  const { prompts, responses, commentary, reading } = turn;
  if (!isGuess || !reading) return { ...turn, generation_id: generationId };
  const texts = { prompts, responses, ...(commentary && { commentary }) };
  const guess = jsonBytes(texts) <= GUESS_BYTES ? texts : {};
  return { ...turn, generation_id: generationId, reading: { ...reading, guess } };
}

/** A turn that is read again keeps the time of its first reading, unless it has gained an answer since. */
function seenFirst(earlier: HistorySketch | undefined, later: HistorySketch): HistorySketch {
  if (!earlier) return later;
  const startedAt = Math.min(earlier.startedAt ?? Infinity, later.startedAt ?? Infinity);
  const hasGoneOn = earlier.answer.length === 0 && later.answer.length > 0;
  return { ...later, startedAt, seenAt: hasGoneOn ? later.seenAt : Math.min(earlier.seenAt, later.seenAt) };
}

/** Turns without times of their own start together, and their ids end in a count. */
export function inOrder<One extends Sketch>(sketches: One[]): One[] {
  return sketches.sort(
    (a, b) => (a.startedAt ?? 0) - (b.startedAt ?? 0) || a.id.length - b.id.length || compareText(a.id, b.id),
  );
}
