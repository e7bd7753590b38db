import { seededRandom } from "../support/random.ts";
import { usage } from "../support/turn.ts";
import { median, ms, timed } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";
import { startMetered } from "./support/workers.ts";

const SIZES = [3000, 30_000];
const EXCHANGES_A_DAY = 300;
const ROUNDS = 21;
const NEWEST = Date.parse("2026-06-01T00:00:00Z");

const BOUNDED = {
  "the list": "/v1/exchanges",
  "by user": "/v1/exchanges?user=dev-3@example.com",
  "by project and model": "/v1/exchanges?project=project-2&model=model-1",
  "by agent": "/v1/exchanges?agent=codex",
  "by status": "/v1/exchanges?status=prompt_only",
  "by conversation": "/v1/exchanges?conversation_id=conversation-100",
  "by generation": "/v1/exchanges?generation_id=generation-2000",
  "by time": "/v1/exchanges?since=2026-05-24&until=2026-05-25",
  "a common word": "/v1/exchanges?q=error",
  "a common word for one user": "/v1/exchanges?q=error&user=dev-3@example.com",
  "the conversation list": "/v1/conversations",
  "one conversation": "/v1/conversations/conversation-100",
  "totals by day": "/v1/stats?group_by=day",
  "totals by user": "/v1/stats?group_by=user",
  "totals by model, for a week": "/v1/stats?group_by=model&since=2026-05-24T12:00Z&until=2026-05-31T12:00Z",
};

const UNBOUNDED = {
  "a one-letter prefix": "/v1/exchanges?q=r*",
  "a two-letter prefix": "/v1/exchanges?q=re*",
  "a three-letter prefix": "/v1/exchanges?q=con*",
  "a rare prefix": "/v1/exchanges?q=guguba*",
  "a common word with a rare filter": "/v1/exchanges?q=error&project=rare",
  "common words in a phrase that never occurs": `/v1/exchanges?q="the to a and of in is that"`,
};

/** The same team over a longer time: 20 people, each with two projects, in conversations of six turns. */
async function fill(server, size) {
  const prose = proseWriter(2);
  const random = seededRandom(3);
  const line = (index) => {
    const conversation = Math.floor(index / 6);
    const person = conversation % 20;
    return JSON.stringify({
      agent: person % 5 === 0 ? "codex" : "cursor",
      generation_id: `generation-${index}`,
      conversation_id: `conversation-${conversation}`,
      user: `dev-${person}@example.com`,
      model: `model-${random.below(4)}`,
      workspace_roots: [index % 1000 === 999 ? "/src/rare" : `/src/project-${(person + random.below(2)) % 8}`],
      prompt: prose(80),
      response: index % 30 === 7 ? null : prose(700),
      started_at: new Date(NEWEST - (index * 86_400_000) / EXCHANGES_A_DAY).toISOString(),
      usage: usage(9000, 900),
    });
  };
  for (let end = size; end > 0; end -= 100) {
    await server.must("POST", "/v1/import", Array.from({ length: 100 }, (_, back) => line(end - 1 - back)).join("\n"));
  }
}

async function compare(servers, name, path, isBounded) {
  const times = servers.map(() => []);
  const rows = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, server] of servers.entries()) {
      await server.get("/meter");
      times[index].push(await timed(() => server.get(path)));
      rows[index] = (await server.get("/meter")).rowsRead;
    }
  }
  const [small, large] = times.map(median);
  const value = `${ms(small)} → ${ms(large)} (${(large / small).toFixed(1)}×); rows read ${rows.join(" → ")}`;
  return { name: `Query: ${name}`, value, ...(isBounded && { target: "at most 2×", isMet: large <= 2 * small }) };
}

export async function measure() {
  const servers = [await startMetered(), await startMetered()];
  try {
    await Promise.all(servers.map((server, index) => fill(server, SIZES[index])));
    const rows = [];
    for (const [name, path] of Object.entries({ ...BOUNDED, ...UNBOUNDED })) {
      rows.push(await compare(servers, name, path, name in BOUNDED));
    }
    return rows;
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}
