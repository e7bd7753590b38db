// Given a commit's subject, is its conversation found? This repository's history stands in for a team's: each commit is
// a conversation, and what it added to each file is a turn. Stock FTS5 ranks the same texts for comparison.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { ROOT } from "../support/server.ts";
import { median, ms, timed } from "./support/figures.ts";
import { startWorker } from "./support/workers.ts";

const COMMITS = 150;
const BATCH = 50;

function readCommits() {
  const log = [
    "log",
    `-${COMMITS}`,
    "--no-merges",
    "--format=%x00%s",
    "-p",
    "-U0",
    "--",
    ".",
    ":!*.json",
    ":!*.ndjson",
  ];
  const text = execFileSync("git", log, { cwd: ROOT, encoding: "utf8", maxBuffer: 1e9 });
  return text
    .split("\0")
    .slice(1)
    .map((commit) => {
      const [subject, ...files] = commit.split(/^diff --git .*\n/m);
      const turns = files.map((diff) => (diff.match(/(?<=^\+)(?!\+\+ ).*/gm) ?? []).join("\n").slice(0, 100_000));
      return { subject: subject.trim(), turns: turns.filter((turn) => turn.trim()) };
    })
    .filter(({ turns }) => turns.length > 0);
}

/** `ranks` has each subject's place among the results, or -1. */
function sharesOf(ranks) {
  return [1, 10].map((top) => ranks.filter((rank) => rank >= 0 && rank < top).length / ranks.length);
}

function rankWithFts5(commits) {
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE VIRTUAL TABLE turns USING fts5 (text, conversation UNINDEXED, tokenize = porter)");
  const insert = db.prepare("INSERT INTO turns VALUES (?, ?)");
  for (const [index, { turns }] of commits.entries()) for (const text of turns) insert.run(text, index);
  const find = db.prepare("SELECT conversation FROM turns WHERE turns MATCH ? ORDER BY bm25(turns) LIMIT 10");
  return commits.map(({ subject }, index) => {
    const match = subject.match(/\w+/g).map((word) => `"${word}"`);
    return find.all(match.join(" OR ")).findIndex(({ conversation }) => conversation === index);
  });
}

export async function measure(configPath = join(ROOT, "wrangler.toml")) {
  const commits = readCommits();
  const lines = commits.flatMap(({ turns }, index) =>
    turns.map((response, turn) => {
      const started_at = new Date(Date.parse("2026-06-01") - index * 3_600_000 + turn).toISOString();
      return JSON.stringify({ generation_id: `${index}-${turn}`, conversation_id: index, response, started_at });
    }),
  );
  const server = await startWorker(configPath);
  try {
    for (let first = 0; first < lines.length; first += BATCH)
      await server.must("POST", "/v1/import", lines.slice(first, first + BATCH).join("\n"));
    const [ranks, times] = [[], []];
    for (const [index, { subject }] of commits.entries()) {
      const query = new URLSearchParams({ q: subject, sort: "relevance", view: "summary", limit: 10 });
      const ask = async () => {
        const { exchanges } = await server.get(`/v1/exchanges?${query}`);
        ranks.push(exchanges.findIndex(({ conversation_id }) => conversation_id === String(index)));
      };
      times.push(await timed(ask));
    }
    const [own, stock] = [sharesOf(ranks), sharesOf(rankWithFts5(commits))];
    const percent = (share) => `${(100 * share).toFixed(0)}%`;
    return [
      ...["first", "in the first ten"].map((place, index) => ({
        name: `Ranking: a commit's conversation is ${place}`,
        value: `${percent(own[index])}; stock FTS5, ${percent(stock[index])}`,
        target: "no worse",
        isMet: own[index] >= stock[index],
      })),
      { name: `Ranking: ${commits.length} subjects, ${lines.length} turns`, value: `${ms(median(times))} each` },
    ];
  } finally {
    await server.stop();
  }
}
