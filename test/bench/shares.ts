import { join } from "node:path";
import { ROOT } from "../support/server.ts";
import { ms } from "./support/figures.ts";
import { importHistory, timeRequest } from "./support/history.ts";
import { startWorker } from "./support/workers.ts";

const EXCHANGES = 100_000;
const PEOPLE = 200;
const SHARES = 500;
const READER = "dev-0@example.com";

const QUESTIONS = {
  "the list": "/v1/exchanges",
  "a common word": "/v1/exchanges?q=error",
  "a rare word": "/v1/exchanges?q=zebrafinch",
  "two words by relevance": "/v1/exchanges?q=error+function&sort=relevance",
  "the conversations": "/v1/conversations",
};

/** Conversations of many people, spread over the whole history, which is the most work for the index. */
function shareLines() {
  return Array.from({ length: SHARES }, (_, index) => {
    const conversation = Math.floor(((index + 1) * (EXCHANGES - 1)) / 6 / SHARES);
    const user = `dev-${conversation % PEOPLE}@example.com`;
    const share = { id: `share-${index}`, user, conversation_id: `conversation-${conversation}`, with: [READER] };
    return JSON.stringify({ type: "share", ...share, created_at: "2026-06-01T00:00:00Z", created_by: user });
  });
}

export async function measure() {
  const server = await startWorker(join(ROOT, "wrangler.toml"));
  try {
    await importHistory(server, { size: EXCHANGES, people: PEOPLE, words: [20, 60], batch: 200 });
    for (const lines = shareLines(); lines.length > 0; )
      await server.must("POST", "/v1/import", lines.splice(0, 100).join("\n"));
    const member = await server.mint("read", READER);
    const rows = [];
    for (const [name, path] of Object.entries(QUESTIONS)) {
      const [admins, members] = await timeRequest([server, member], path);
      const value = `${ms(admins)} → ${ms(members)} (${(members / admins).toFixed(1)}×)`;
      rows.push({
        name: `Shares: ${name}, an admin → by ${SHARES} shares`,
        value,
        target: "at most 2×",
        isMet: members <= 2 * admins,
      });
    }
    return rows;
  } finally {
    await server.stop();
  }
}
