import { isDeepStrictEqual } from "node:util";

/** A file's time comes from a coarser clock, and the sender spreads equal times by a millisecond each. */
const CLOCK_SLACK_MS = 100;

const occurrences = (text, part) => (text ?? "").split(part).length - 1;

/**
 * Holds an export against what was fired. Each event has `fired: [from, to]`, the span of its first firing.
 * `mayLackEdit(id, path)` excuses an edit that a turn dropped, by design, for having had no text within the TTL.
 */
export function compare(turns, lines, mayLackEdit) {
  const faults = { lost: [], doubled: [], mispaired: [], wrong: [] };
  const exchanges = Map.groupBy(
    lines.filter(({ type }) => !type),
    ({ generation_id }) => generation_id,
  );
  const tasks = Map.groupBy(
    lines.filter(({ type }) => type),
    ({ task }) => task,
  );
  const takeOnce = (groups, key) => {
    const found = groups.get(key) ?? [];
    groups.delete(key);
    if (found.length !== 1)
      faults[found.length === 0 ? "lost" : "doubled"].push(`${key} is stored ${found.length} times`);
    return found[0];
  };

  for (const { events, expected, task } of turns) {
    if (task) takeOnce(tasks, task);
    const stored = expected && takeOnce(exchanges, expected.generation_id);
    if (stored) compareTurn(stored, events, expected, { faults, mayLackEdit });
  }
  for (const key of [...exchanges.keys(), ...tasks.keys()]) faults.wrong.push(`${key} is stored but was never fired`);
  return faults;
}

function compareTurn(stored, events, expected, { faults, mayLackEdit }) {
  const id = expected.generation_id;
  const firedAs = (half) => events.filter((event) => event.half === half).sort((a, b) => a.fired[0] - b.fired[0]);
  const [prompts, responses] = [firedAs("prompt"), firedAs("response")];
  const texts = [...prompts.map(() => ["prompt", expected.prompt]), ...responses.map(({ text }) => ["response", text])];
  for (const [half, text] of texts) {
    const count = occurrences(stored[half], text);
    if (count !== 1) faults[count === 0 ? "lost" : "doubled"].push(`${id} has a ${half} ${count} times`);
  }
  const named = `${stored.prompt} ${stored.response}`.match(/turn-\d+/g) ?? [];
  if (named.some((other) => other !== id)) faults.mispaired.push(`${id} holds text of ${named}`);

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
  for (const [name, event] of Object.entries({ prompted_at: prompts[0], responded_at: responses.at(-1) })) {
    const time = Date.parse(stored[name]);
    const isRight = event
      ? time >= event.fired[0] - CLOCK_SLACK_MS && time <= event.fired[1] + CLOCK_SLACK_MS
      : stored[name] === null;
    if (!isRight) faults.wrong.push(`${id} has ${name} ${stored[name]}, which is not when it was fired`);
  }
}
