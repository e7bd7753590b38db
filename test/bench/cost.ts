// What Cloudflare would bill for a turn, from its first event until its object has deleted its state. The turns go through
// installed hooks and the real sender, with transcripts and a repository, so their details are sent too.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Chat, commit } from "../hook/sync/chat.ts";
import { eventually, Laptop } from "../support/laptop.ts";
import { usage } from "../support/turn.ts";
import { proseWriter } from "./support/prose.ts";
import { startMetered } from "./support/workers.ts";

/** A busy hour of one developer. */
const CONVERSATIONS = 3;
const TURNS_EACH = 6;
/** Past the 30 quiet seconds after which the last turn settles. */
const SETTLING_MS = 33_000;
/** Tokens are fetched, and reports checked for erased users and handed over, by the clock and not for each turn. */
const BY_THE_CLOCK = /^(Registry|Directory.readErasures)/;
const KINDS = [
  { name: "a Claude Code turn", agent: "claude-code", edits: 0, requests: 8, rows: 22 },
  { name: "a Cursor turn with ten edits", agent: "cursor", edits: 10, requests: 20, rows: 30 },
];

const prose = proseWriter(5);

/** A real turn pauses while the agent works. After 10 idle seconds the sender has exited, and the object has lost its memory. */
async function playTurn(server, chat, edits) {
  const pause = async () => {
    await eventually(() => {
      if (chat.laptop.waiting().length > 0) throw new Error("an event still waits");
    });
    await chat.laptop.killSender();
    // A killed process can linger unreaped, and the hook would take it for a sender.
    rmSync(chat.laptop.files.senderPid, { force: true });
    await server.get("/meter/evict");
  };
  const paths = Array.from({ length: edits }, (_, file) => `src/checkout/part-${file}.ts`);
  const steps = [{ text: prose(30), read: "README.md" }, ...paths.map((edit) => ({ edit })), { text: prose(700) }];
  const turn = chat.next(prose(80), { steps });
  const told = chat.agent === "cursor" ? { model: "gpt-5.5", user_email: "dev@example.com" } : {};
  await chat.ask(turn, told);
  for (const path of paths) {
    await pause();
    const change = { old_string: prose(20), new_string: prose(30) };
    await chat.fire("afterFileEdit", turn, { ...told, file_path: `${chat.cwd}/${path}`, edits: [change] });
  }
  await pause();
  const { details } = await server.get("/meter/peek");
  chat.record(turn);
  await chat.stop(turn, chat.agent === "cursor" ? { ...told, ...usage(9000, 900) } : {});
  await eventually(async () => {
    if ((await server.get("/meter/peek")).details === details) throw new Error("no details have come");
  });
  await pause();
}

async function measureKind({ name, agent, edits, requests, rows }) {
  const server = await startMetered();
  const laptop = await Laptop.installed(await server.mint("ingest", "dev@example.com"), "--agent", agent);
  try {
    commit(laptop.workspace);
    await playTurn(server, new Chat(laptop, agent), edits);
    await sleep(SETTLING_MS);
    await server.get("/meter");
    for (let conversation = 0; conversation < CONVERSATIONS; conversation++) {
      const chat = new Chat(laptop, agent);
      for (let count = 0; count < TURNS_EACH; count++) await playTurn(server, chat, edits);
    }
    await sleep(SETTLING_MS);
    const meter = await server.get("/meter");
    // The upgrade that brings the counting forward also indexes some rows again, which no live turn pays for.
    const { rowsWritten: counting } = await server.get("/meter/count");
    for (const part of ["Volume.totals", "Volume.totals_mark"]) {
      if (!counting[part]) throw new Error("the turns were not counted in the totals");
      meter.rowsWritten[part] = (meter.rowsWritten[part] ?? 0) + counting[part];
    }
    const turns = CONVERSATIONS * TURNS_EACH;
    const { length } = await server.list();
    if (length !== turns + 1) throw new Error(`${length} exchanges are stored for ${turns + 1} turns`);

    const each = (count) => (count / turns).toFixed(1);
    const figure = (what, counts, most) => {
      const parts = Object.entries(counts).filter(([part]) => !BY_THE_CLOCK.test(part));
      const total = each(parts.reduce((sum, [, count]) => sum + count, 0));
      console.error(`${name}, ${what}: ${parts.map(([part, count]) => `${part} ${each(count)}`).join(", ")}`);
      return { name: `Cost, ${name}: ${what}`, value: total, target: `at most ${most}`, isMet: Number(total) <= most };
    };
    return [
      { name: `Cost, ${name}: Worker requests`, value: each(meter.requests) },
      figure("object requests", meter.objectRequests, requests),
      figure("rows written", meter.rowsWritten, rows),
      { name: `Cost, ${name}: rows read`, value: each(meter.rowsRead) },
    ];
  } finally {
    await laptop.remove();
    await server.stop();
  }
}

export async function measure() {
  const figures = [];
  for (const kind of KINDS) figures.push(...(await measureKind(kind)));
  return figures;
}
