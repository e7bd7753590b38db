import { isDeepStrictEqual } from "node:util";

/** A file's time comes from a coarser clock, and the sender spreads equal times by a millisecond each. */
const CLOCK_SLACK_MS = 100;

/** A turn with a transcript is a conversation of its own. Its id can depend on whether a hook or a back-fill came first. */
const keyOf = ({ conversation_id, generation_id }) =>
  conversation_id?.startsWith("chat-of-") ? conversation_id : generation_id;

const occurrences = (text, part) => (text ?? "").split(part).length - 1;

/**
 * Holds an export against what was fired. Each event has `fired: [from, to]`, the span of its first firing.
 * `mayLackEdit(id, path)` excuses an edit that a turn dropped, by design, for having had no text within the TTL.
 * `erasedUser` is `{ user, from, to }`: whose turns were erased, at some moment between those times.
 */
export function compare(turns, lines, mayLackEdit, erasedUser = null) {
  const faults = { lost: [], doubled: [], mispaired: [], moved: [], "brought back": [], wrong: [] };
  const exchanges = Map.groupBy(
    lines.filter(({ type }) => !type),
    keyOf,
  );
  const tasks = Map.groupBy(
    lines.filter(({ type }) => type),
    ({ task }) => task,
  );
  /** True, false, or null for what began so near the user's erasure that either is right. */
  const isErased = (user, earliest, latest) =>
    user !== erasedUser?.user || earliest - CLOCK_SLACK_MS > erasedUser.to
      ? false
      : latest + CLOCK_SLACK_MS < erasedUser.from || null;
  const takeOnce = (groups, key, erased) => {
    const found = groups.get(key) ?? [];
    groups.delete(key);
    if (erased && found.length > 0) faults["brought back"].push(`${key} is stored, but was erased`);
    if (erased !== false) return null;
    if (found.length !== 1)
      faults[found.length === 0 ? "lost" : "doubled"].push(`${key} is stored ${found.length} times`);
    return found[0];
  };

  for (const { events, expected, user, begunAt, erasedBy } of turns) {
    for (const { task, fired, lastFiredAt } of events)
      if (task) takeOnce(tasks, task, isErased(user, fired[0], lastFiredAt));
    if (!expected) continue;
    const [from, to] = [0, 1].map((end) => Math.min(...events.flatMap(({ half, fired }) => (half ? fired[end] : []))));
    const stored = takeOnce(exchanges, keyOf(expected), Boolean(erasedBy) || isErased(user, begunAt ?? from, to));
    if (stored) compareTurn(stored, events, expected, { faults, mayLackEdit });
  }
  for (const key of [...exchanges.keys(), ...tasks.keys()]) faults.wrong.push(`${key} is stored but was never fired`);
  return faults;
}

function compareTurn(stored, events, expected, { faults, mayLackEdit }) {
  const id = keyOf(expected);
  const firedAs = (half) => events.filter((event) => event.half === half).sort((a, b) => a.fired[0] - b.fired[0]);
  const [prompts, responses] = [firedAs("prompt"), firedAs("response")];
  const texts = [...prompts.map(() => ["prompt", expected.prompt]), ...responses.map(({ text }) => ["response", text])];
  for (const [half, text] of texts) {
    const count = occurrences(stored[half], text);
    if (count !== 1) faults[count === 0 ? "lost" : "doubled"].push(`${id} has a ${half} ${count} times`);
  }
  const named = `${stored.prompt} ${stored.commentary} ${stored.response}`.match(/turn-\d+/g) ?? [];
  if (named.some((other) => other !== /turn-\d+/.exec(id)[0])) faults.mispaired.push(`${id} holds text of ${named}`);

  if (stored.user !== expected.user) faults.moved.push(`${id} has gone to ${stored.user}`);

  const fields = {
    ...expected,
    status: prompts.length === 0 ? "response_only" : responses.length === 0 ? "prompt_only" : "complete",
    response: responses.map(({ text }) => text).join("\n\n") || null,
    files_edited: expected.files_edited.filter((path) => stored.files_edited.includes(path) || !mayLackEdit(id, path)),
  };
  for (const [name, value] of Object.entries(fields)) {
    if (!isDeepStrictEqual(stored[name], value))
      faults.wrong.push(`${id} has ${name} ${JSON.stringify(stored[name])?.slice(0, 80)}`);
  }
  // These take their times from the transcript.
  if (id.startsWith("chat-of-") && expected.agent !== "claude-code") return;
  for (const [name, event] of Object.entries({ prompted_at: prompts[0], responded_at: responses.at(-1) })) {
    const time = Date.parse(stored[name]);
    const isRight = event
      ? time >= event.fired[0] - CLOCK_SLACK_MS && time <= event.fired[1] + CLOCK_SLACK_MS
      : stored[name] === null;
    if (!isRight) faults.wrong.push(`${id} has ${name} ${stored[name]}, which is not when it was fired`);
  }
}
