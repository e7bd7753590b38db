import { seededRandom } from "../../support/random.ts";
import { usage } from "../../support/turn.ts";
import { median, timed } from "./figures.ts";
import { proseWriter } from "./prose.ts";

const NEWEST = Date.parse("2026-06-01T00:00:00Z");
const ROUNDS = 21;

/**
 * Imports a team's synthetic history, the oldest first: each person has two projects, and conversations have six turns.
 * Only the oldest exchange has the word zebrafinch. Returns the bytes of text.
 */
export async function importHistory(server, { size, people = 20, perDay = 300, words = [80, 700], batch = 100 }) {
  const prose = proseWriter(2);
  const random = seededRandom(3);
  let bytes = 0;
  const line = (index) => {
    const conversation = Math.floor(index / 6);
    const person = conversation % people;
    const prompt = `${prose(words[0])}${index === size - 1 ? " zebrafinch" : ""}`;
    const response = index % 30 === 7 ? null : prose(words[1]);
    bytes += Buffer.byteLength(prompt + (response ?? ""));
    return JSON.stringify({
      agent: person % 5 === 0 ? "codex" : "cursor",
      generation_id: `generation-${index}`,
      conversation_id: `conversation-${conversation}`,
      user: `dev-${person}@example.com`,
      model: `model-${random.below(4)}`,
      workspace_roots: [index % 1000 === 999 ? "/src/rare" : `/src/project-${(person + random.below(2)) % 8}`],
      prompt,
      response,
      started_at: new Date(NEWEST - (index * 86_400_000) / perDay).toISOString(),
      usage: usage(9000, 900),
    });
  };
  let sending = null;
  for (let end = size; end > 0; end -= batch) {
    const body = Array.from({ length: batch }, (_, back) => line(end - 1 - back)).join("\n");
    await sending;
    sending = server.must("POST", "/v1/import", body);
    // The request leaves while the next batch is written.
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
  await sending;
  return bytes;
}

/** Each server's median time for a request. They are asked in turn. */
export async function timeRequest(servers, path, rounds = ROUNDS) {
  const times = servers.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, server] of servers.entries()) times[index].push(await timed(() => server.get(path)));
  }
  return times.map(median);
}

/** What is asked of a store of many volumes, and how many times slower than one volume it may be. */
export const QUESTIONS = [
  ["the list", "/v1/exchanges", 2],
  ["a common word", "/v1/exchanges?q=error", 2],
  ["the conversations", "/v1/conversations", 2],
  ["one conversation", "/v1/conversations/conversation-100", 2],
  ["a word that only the oldest volume has", "/v1/exchanges?q=zebrafinch", 5],
  ["all-time totals by user", "/v1/stats?group_by=user", 5],
  ["all-time totals by day", "/v1/stats?group_by=day", 5],
];
