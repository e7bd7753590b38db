import { join } from "node:path";
import { seededRandom } from "../support/random.ts";
import { ROOT } from "../support/server.ts";
import { usage } from "../support/turn.ts";
import { ms } from "./support/figures.ts";
import { timeRequest } from "./support/history.ts";
import { realProse } from "./support/real-prose.ts";
import { startWorker } from "./support/workers.ts";

const EXCHANGES = 100_000;
const PEOPLE = 200;
const BATCH = 200;
const [PROMPT_CHARACTERS, RESPONSE_CHARACTERS] = [200, 1300];
const YEAR_START = Date.parse("2025-01-01T00:00:00-08:00");
const YEAR_MS = 365 * 86_400_000;
const MOST_TIMES = 5;
const MODELS = ["claude-sonnet-4-5", "claude-opus-4-1", "gpt-5", "gemini-2.5-pro"];

/** Only the oldest exchange has these, though every word of the phrases and of the path is common. */
const OLDEST = {
  prompt: "It is the value that this function is not to return for a file. Zebrafinches.",
  path: "src/node/test/type/string/index.ts",
};
const OLD_SEARCHES = {
  "an old phrase of three common words": 'q="return for a file"',
  "an old phrase of twelve common words": 'q="it is the value that this function is not to return for"',
  "an old phrase that ends in a prefix": 'q="function is not to ret"*',
  "an old prefix": "q=zebrafi*",
  "an old path, searched for": `q=${OLDEST.path}`,
  "an old path, as a filter": "file=type/string/index.ts",
};
const COMMON_SEARCHES = {
  "a one-letter prefix": "q=t*",
  "a common phrase": 'q="of the"',
  "a common path": "file=index.ts",
};
const YEAR = "tz=America/Los_Angeles&since=2025-01-01&until=2025-12-31";
const TOTALS = {
  "a year by person": [`group_by=user&${YEAR}`, EXCHANGES],
  "a year by month and person": [`group_by=month&then_by=user&${YEAR}`, EXCHANGES],
  "one person's year by day": [`group_by=day&user=dev-3@example.com&${YEAR}`, EXCHANGES / PEOPLE],
};

/** A year of a team. Each text is a piece of real prose from a random place. */
async function importYear(server) {
  const prose = realProse();
  const random = seededRandom(5);
  const piece = (length) => prose.substr(random.below(prose.length - length), length).toWellFormed();
  const name = () => random.pick(["node", "test", "type", "string", "api", "index", "store"]);
  const line = (index) =>
    JSON.stringify({
      generation_id: `generation-${index}`,
      conversation_id: `conversation-${index % PEOPLE}-${Math.floor(index / (6 * PEOPLE))}`,
      user: `dev-${index % PEOPLE}@example.com`,
      model: random.pick(MODELS),
      workspace_roots: [`/src/project-${random.below(8)}`],
      prompt: index === 0 ? OLDEST.prompt : piece(PROMPT_CHARACTERS),
      response: piece(RESPONSE_CHARACTERS),
      files_edited: [index === 0 ? OLDEST.path : `src/${name()}/${name()}.ts`],
      started_at: new Date(YEAR_START + (index * YEAR_MS) / EXCHANGES).toISOString(),
      usage: usage(9000, 900),
    });
  for (let first = 0; first < EXCHANGES; first += BATCH) {
    await server.must(
      "POST",
      "/v1/import",
      Array.from({ length: BATCH }, (_, index) => line(first + index)).join("\n"),
    );
  }
}

export async function measure() {
  const server = await startWorker(join(ROOT, "wrangler.toml"));
  try {
    await importYear(server);
    const time = async (path) => (await timeRequest([server], path))[0];
    const common = await time("/v1/exchanges?q=error");
    const rows = [{ name: "Answers: a common word", value: ms(common) }];
    for (const [name, query] of Object.entries({ ...OLD_SEARCHES, ...COMMON_SEARCHES })) {
      const { exchanges } = await server.get(`/v1/exchanges?${query}`);
      const isFound =
        name in OLD_SEARCHES
          ? exchanges.some(({ generation_id }) => generation_id === "generation-0")
          : exchanges.length === 50;
      const took = await time(`/v1/exchanges?${query}`);
      rows.push({
        name: `Answers: ${name}`,
        value: `${ms(took)} (${(took / common).toFixed(1)}×)${isFound ? "" : ", NOT on the first page"}`,
        target: `on the first page, at most ${MOST_TIMES}×`,
        isMet: isFound && took <= MOST_TIMES * common,
      });
    }
    const question = "/v1/exchanges?sort=relevance&q=why do the streams emit errors when closing";
    rows.push({ name: "Answers: a question, by relevance", value: ms(await time(question)) });
    for (const [name, [query, expected]] of Object.entries(TOTALS)) {
      const { groups } = await server.get(`/v1/stats?${query}`);
      rows.push({
        name: `Answers: ${name}`,
        value: `${ms(await time(`/v1/stats?${query}`))}, ${groups.length} groups`,
        target: "whole, in one request",
        isMet: groups.reduce((sum, { exchanges }) => sum + exchanges, 0) === expected,
      });
    }
    return rows;
  } finally {
    await server.stop();
  }
}
