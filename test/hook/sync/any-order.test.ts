// The sync's promise: hooks, a back-fill, or both, in any order and with any hooks missing, store the same turns.
// The laptop's side runs in this process on a made-up clock. The server is real.
import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { AGENTS, agentNamed } from "../../../hook/agents/index.ts";
import { entriesIn, nameOf } from "../../../hook/spool/entry.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { Queue } from "../../../hook/spool/queue.ts";
import { Backfill, findHistory } from "../../../hook/sync/backfill.ts";
import { LiveSync } from "../../../hook/sync/live.ts";
import { homeAt } from "../../../hook/system/home.ts";
import { DAY, HOUR } from "../../../schema/time.ts";
import { runs } from "../../support/runs.ts";
import { removeDir, scratchDir, startWorker } from "../../support/server.ts";
import { CALL } from "../../support/transcript-records.ts";
import { Chat } from "./chat.ts";

const scratch = fs.realpathSync(scratchDir());
let server = null;

beforeAll(async () => {
  server = await startWorker();
  vi.useFakeTimers({ toFake: ["Date"] });
});
afterAll(async () => {
  vi.useRealTimers();
  await server.stop();
  removeDir(scratch);
});

const pass = (ms) => vi.setSystemTime(Date.now() + ms);
const touch = (path) => fs.utimesSync(path, new Date(), new Date());

async function post(path, body, headers = {}) {
  const authorization = `Bearer ${server.token}`;
  const response = await fetch(server.url + path, { method: "POST", body, headers: { authorization, ...headers } });
  expect(response.ok, await response.text()).toBe(true);
}

/** What `Chat` needs of a laptop, with a sender that works only when it is told to. */
class LaptopInProcess {
  home = fs.mkdtempSync(join(scratch, "home-"));
  workspace = join(this.home, "shop");
  /** Says of each hook in turn whether it runs. */
  hooks = [];
  #serial = 0;

  constructor(agent) {
    const reading_since = { [agent]: new Date(Date.now() - HOUR).toISOString() };
    this.config = { url: server.url, exclude: [], agents: {}, transcripts: true, reading_since };
    this.agent = agent;
    this.files = homeAt(this.home);
    this.spool = spoolFor(this.files, server.url);
    this.queue = new Queue(this.files, this.spool, []);
  }

  fire(payload, { agent }) {
    pass(20);
    if (this.hooks.shift() === false) return;
    const path = join(this.spool.incoming, `1-${this.#serial++}.${agent}.${payload.hook_event_name}`);
    fs.writeFileSync(path, JSON.stringify(payload));
    fs.writeFileSync(`${path}.ready`, "");
    touch(path);
  }

  /** One life of the sender. */
  async send() {
    this.queue.admit();
    const sync = new LiveSync(this.files, this.config);
    for (let isBusy = true; isBusy; pass(1000)) {
      isBusy = (await sync.round(Date.now())).unfinished > 0;
      for (const entry of [...entriesIn(this.spool.queue)].sort((a, b) => a.capturedAt - b.capturedAt)) {
        const headers = { "turnlog-captured-at": new Date(entry.capturedAt).toISOString() };
        await post(`/v1/events?agent=${entry.agent}`, fs.readFileSync(join(this.spool.queue, nameOf(entry))), headers);
        this.queue.remove(entry);
      }
    }
  }

  /** A laptop that has forgotten what its hooks saw, as after a reinstall, leaves the matching to the server. */
  async backfill(kind) {
    if (kind === null) return;
    await this.send();
    const config = kind === "forgetful" ? { ...this.config, url: "http://127.0.0.1:1" } : this.config;
    const backfill = new Backfill(this.files, config, { since: 0, fillsOnlyUntil: 0, again: true });
    const { conversations } = findHistory(this.files, config, [agentNamed(this.agent)]);
    const turns = await Array.fromAsync(backfill.details(conversations));
    if (turns.length > 0) await post("/v1/backfill", JSON.stringify({ turns }));
  }
}

const someBackfill = fc.oneof(
  { arbitrary: fc.constant(null), weight: 4 },
  { arbitrary: fc.constantFrom("plain", "forgetful"), weight: 1 },
);
const someTurn = fc.record({
  // People repeat themselves, and so do agents.
  prompt: fc.constantFrom("yes", "Fix the test", "Why does it fail?"),
  answer: fc.constantFrom("Done.", "It passes now.", "A null gets through."),
  edits: fc.boolean(),
  idleMs: fc.constantFrom(3000, 20_000, 300_000),
  hooks: fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
  backfills: fc.record({ inMidTurn: someBackfill, beforeStop: someBackfill, afterStop: someBackfill }),
  isSentAtOnce: fc.boolean(),
});
const someStory = fc.record({
  turns: fc.array(someTurn, { minLength: 1, maxLength: 5 }),
  lastBackfill: fc.constantFrom(null, "plain", "forgetful"),
});

async function play(agent, { turns, lastBackfill }) {
  vi.setSystemTime(Math.floor(vi.getRealSystemTime() / HOUR) * HOUR - DAY);
  const laptop = new LaptopInProcess(agent);
  const chat = new Chat(laptop, agent);
  for (const planned of turns) {
    pass(planned.idleMs);
    // Without a back-fill, some hook must tell of the conversation's end.
    laptop.hooks =
      planned === turns.at(-1) && !lastBackfill ? [planned.hooks[0] || agent === "gemini"] : [...planned.hooks];
    const look = { text: "Looking.", [planned.edits ? "edit" : "read"]: "a.ts" };
    const turn = chat.next(planned.prompt, { steps: [look, { text: planned.answer }] });
    await chat.ask(turn);
    pass(1000);
    chat.recordUnfinished(turn);
    touch(chat.path);
    await laptop.backfill(planned.backfills.inMidTurn);
    chat.record(turn);
    touch(chat.path);
    await laptop.backfill(planned.backfills.beforeStop);
    await chat.stop(turn);
    if (planned.isSentAtOnce) await laptop.send();
    await laptop.backfill(planned.backfills.afterStop);
  }
  await laptop.send();
  await laptop.backfill(lastBackfill);
  return chat;
}

it.each(AGENTS.filter(({ history }) => history).map(({ name }) => name))(
  "stores each turn of %s once",
  async (agent) => {
    const property = fc.asyncProperty(someStory, async (story) => {
      const chat = await play(agent, story);
      const stored = await server.list({ conversation_id: chat.id, order: "asc", status: "all" });
      const found = stored.map(({ prompt, commentary, response, files_edited, usage }) => ({
        prompt,
        // Gemini CLI's hook has the commentary in its response.
        said: agent === "gemini" && commentary === null ? response.split("\n") : [commentary, response],
        files_edited,
        tokens: usage?.output_tokens ?? null,
      }));
      const expected = story.turns.map(({ prompt, answer, edits }) => ({
        prompt,
        said: ["Looking.", answer],
        files_edited: edits ? [join(chat.cwd, "a.ts")] : [],
        tokens: agent === "cursor" ? null : 2 * CALL.output_tokens,
      }));
      // Cursor's history tells only the minute, so the order within one is known only from the hooks.
      const isUnordered = agent === "cursor" && JSON.stringify(story).includes("forgetful");
      const inOrder = (turns) => (isUnordered ? turns.map((turn) => JSON.stringify(turn)).sort() : turns);
      expect(inOrder(found)).toEqual(inOrder(expected));
    });
    await fc.assert(property, { seed: 20_260_302, numRuns: runs(12) });
  },
  600_000,
);
