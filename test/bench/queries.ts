import { ms } from "./support/figures.ts";
import { importHistory, timeRequest } from "./support/history.ts";
import { startMetered } from "./support/workers.ts";

const SIZES = [3000, 30_000];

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

async function compare(servers, name, path, isBounded) {
  const [small, large] = await timeRequest(servers, path);
  const rows = [];
  for (const server of servers) {
    for (const step of ["/meter", path]) await server.get(step);
    rows.push((await server.get("/meter")).rowsRead);
  }
  const value = `${ms(small)} → ${ms(large)} (${(large / small).toFixed(1)}×); rows read ${rows.join(" → ")}`;
  return { name: `Query: ${name}`, value, ...(isBounded && { target: "at most 2×", isMet: large <= 2 * small }) };
}

export async function measure() {
  const servers = [await startMetered(), await startMetered()];
  try {
    await Promise.all(servers.map((server, index) => importHistory(server, { size: SIZES[index] })));
    const rows = [];
    for (const [name, path] of Object.entries({ ...BOUNDED, ...UNBOUNDED })) {
      rows.push(await compare(servers, name, path, name in BOUNDED));
    }
    return rows;
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}
