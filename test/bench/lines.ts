// From a line to its turn. Reach is measured on this repository's own commits, replayed as turns and then squashed.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { checkoutAt, readCode } from "../../cli/laptop/ask/checkout.ts";
import { blameLines } from "../../cli/laptop/ask/git-lines.ts";
import { byLine, LineAuthors } from "../../cli/laptop/ask/line-authors.ts";
import { HOUR, MINUTE } from "../../schema/time.ts";
import { deflate } from "../../worker/store/volume/compression.ts";
import { Laptop } from "../support/laptop.ts";
import { seededRandom } from "../support/random.ts";
import { ROOT, Server } from "../support/server.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { median, ms } from "./support/figures.ts";
import { startMetered } from "./support/workers.ts";

const START = Date.parse("2026-01-05T09:00:00Z");
const REMOTE = "git.example.com/acme/shop";
const SOURCE = /\.(tsx?|mjs|css|md|sh)$/;
/** The commits before this share of the history stand for code that is older than any turn. */
const OLD_SHARE = 0.25;
/** Each file costs a dozen processes, so one in so many is asked about. */
const FILE_STEP = 3;
const COMMITS_OF_A_SQUASH = 8;
const [BLAMED_LINES, BLAMED_TURNS, OTHER_TURNS, ROUNDS] = [2000, 500, 2500, 7];

function git(folder, args, { at = START, input = undefined } = {}) {
  const date = new Date(at).toISOString();
  const env = { PATH: process.env.PATH, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const settings = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "core.quotePath=false"];
  return execFileSync("git", ["-C", folder, ...settings, ...args], { env, input, maxBuffer: 2 ** 28 }).toString();
}

const share = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
const timeOfCommit = (index) => START + (index + 1) * HOUR;

/** Each file that a commit changed is one turn, which is recorded as Claude Code would. */
function turnsOfCommit(shop, commit, index) {
  const patches = git(shop, ["show", "--format=", "-M", commit]).split(/^diff --git .*\n/m);
  return patches.flatMap((patch, step) => {
    const [head, ...hunks] = patch.split(/^@@ .*\n/m);
    const edit = /^\+\+\+ b\/(.*?)\t?$/m.exec(head)?.[1];
    if (!edit || !SOURCE.test(edit)) return [];
    const steps = [{ edit, hunks: hunks.map((hunk) => ({ lines: hunk.split("\n") })) }, { text: "Done." }];
    const at = timeOfCommit(index) - 50 * MINUTE + step * 1000;
    return { id: `${commit}-${step}`, at, prompt: `${index} ${edit}`, steps };
  });
}

/** Commits these trees one after another, each at its own time, and checks the last out. */
function replay(shop, trees) {
  const commits = [];
  for (const { tree, at } of trees) {
    const parent = commits.slice(-1).flatMap((id) => ["-p", id]);
    commits.push(git(shop, ["commit-tree", ...parent, "-m", "A change", tree], { at }).trim());
  }
  git(shop, ["checkout", "-q", "--detach", commits.at(-1)]);
  return commits;
}

async function score(server, shop, truths) {
  const reader = { post: (path, question) => server.must("POST", path, question) };
  const authors = new LineAuthors(reader, await checkoutAt(shop));
  const counts = { new: 0, right: 0, wrong: 0, old: 0, claimed: 0 };
  for (const [path, prompts] of truths) {
    const { lines, claims } = await authors.ofFile(path, readCode(join(shop, path)));
    for (const [index, { characters }] of lines.entries()) {
      const [truth, answer] = [prompts[index], claims[index]?.author.prompt];
      if (characters === 0) continue;
      counts[truth ? "new" : "old"]++;
      if (answer) counts[truth ? (answer === truth ? "right" : "wrong") : "claimed"]++;
    }
  }
  return counts;
}

async function measureReach(server, laptop) {
  const shop = laptop.workspace;
  git(shop, ["clone", "-q", "--no-checkout", ROOT, "."]);
  git(shop, ["remote", "set-url", "origin", `https://${REMOTE}`]);
  const listed = git(shop, ["log", "--reverse", "--first-parent", "--format=%T"]).trim().split("\n");
  if (listed.length < 100) throw new Error('It needs the whole history. Run "git fetch --unshallow".');
  const trees = listed.map((tree, index) => ({ tree, at: timeOfCommit(index) }));
  const old = Math.floor(trees.length * OLD_SHARE);
  const commits = replay(shop, trees);
  for (const [index, commit] of [...commits.entries()].slice(old)) {
    writeTranscript(laptop.home, "claude-code", turnsOfCommit(shop, commit, index), {
      conversation: commit,
      cwd: shop,
    });
  }
  await laptop.must("backfill");

  const truths = new Map();
  for (const path of git(shop, ["ls-files"])
    .split("\n")
    .filter((name) => SOURCE.test(name))
    .filter((_, index) => index % FILE_STEP === 0)) {
    const origins = byLine(await blameLines(shop, path));
    truths.set(
      path,
      origins.map(({ commit, path: then }) => commits.indexOf(commit) >= old && `${commits.indexOf(commit)} ${then}`),
    );
  }
  const plain = await score(server, shop, truths);
  // A squash gets the time of its merge, as a rebased commit does, which is later than the work that followed it began.
  const endsSquash = (index) =>
    index < old || (index - old + 1) % COMMITS_OF_A_SQUASH === 0 || index === trees.length - 1;
  replay(
    shop,
    trees.flatMap(({ tree, at }, index) => (endsSquash(index) ? { tree, at: index < old ? at : at + 2 * HOUR } : [])),
  );
  const squashed = await score(server, shop, truths);

  const reach = (name, counts, least) => ({
    name: `The right turn for ${counts.new} lines, ${name}`,
    value: `${share(counts.right, counts.new)}, and a wrong one ${share(counts.wrong, counts.new)}`,
    target: `at least ${least}%`,
    isMet: counts.right / counts.new >= least / 100,
  });
  const claimed = Math.max(plain.claimed, squashed.claimed);
  return [
    reach(`from ${trees.length - old} commits`, plain, 90),
    reach(`squashed by ${COMMITS_OF_A_SQUASH}`, squashed, 88),
    {
      name: `Claimed of ${plain.old} lines from before any turn`,
      value: share(claimed, plain.old),
      target: "at most 2%",
      isMet: claimed / plain.old <= 0.02,
    },
    await measureBytes(server),
  ];
}

/** What the fingerprints add to each deflated ledger, which is all that they add to the store. */
async function measureBytes(server) {
  const exported = (await server.exportPages()).join("").trim().split("\n");
  const sizes = exported.flatMap((line) => {
    const { merge } = JSON.parse(line);
    const { fingerprints, ...reading } = merge?.reading ?? {};
    if (!fingerprints) return [];
    const [whole, bare] = [merge, { ...merge, reading }].map((ledger) => deflate(JSON.stringify(ledger)).length);
    return { bytes: whole - bare, lines: fingerprints[0][1].replace(/=.{5}| /g, "").length / 5 };
  });
  const mean = (name, among) => among.reduce((sum, one) => sum + one[name], 0) / among.length;
  return {
    name: "Stored for a turn that edits",
    value: `${mean("bytes", sizes).toFixed(0)} bytes for ${mean("lines", sizes).toFixed(0)} lines`,
    target: "about 400 bytes",
    isMet: mean("bytes", sizes) <= 440,
  };
}

/** Each turn puts a function of four lines somewhere into one file, and is committed. */
function writeLongHistory(laptop) {
  const [shop, random, blocks, turns, stream] = [laptop.workspace, seededRandom(3), [], [], []];
  for (let index = 0; index < BLAMED_TURNS; index++) {
    const block = [
      `export function total${index}(cart) {`,
      `  const sum = cart.lines.reduce(add${index}, 0);`,
      "  return Math.round(sum);",
      "}",
    ];
    blocks.splice(random.below(index + 1), 0, block);
    const steps = [{ edit: "totals.js", writes: block.join("\n") }, { text: "Done." }];
    turns.push({ id: `turn-${index}`, at: timeOfCommit(index) - MINUTE, prompt: `Add total ${index}`, steps });
    const text = `${blocks.flat().join("\n")}\n`;
    const header = `commit refs/heads/main\ncommitter Dev <dev@example.com> ${timeOfCommit(index) / 1000} +0000\ndata 0\n`;
    stream.push(`${header}M 100644 inline totals.js\ndata ${text.length}\n${text}\n`);
  }
  git(shop, ["init", "-q", "-b", "main"]);
  git(shop, ["remote", "add", "origin", `https://${REMOTE}`]);
  git(shop, ["fast-import", "--quiet"], { input: stream.join("") });
  git(shop, ["reset", "-q", "--hard"]);
  writeTranscript(laptop.home, "claude-code", turns, { cwd: shop });
}

async function measureSpeed(server, laptop) {
  writeLongHistory(laptop);
  await laptop.must("backfill");
  const random = seededRandom(4);
  let stored = BLAMED_TURNS;
  const timeWith = async (size) => {
    const line = () => {
      const place = {
        repo: REMOTE,
        workspace_roots: ["/src/shop"],
        files_edited: [`/src/shop/part-${random.below(3000)}.js`],
      };
      const started_at = new Date(START + random.below(BLAMED_TURNS * HOUR)).toISOString();
      return JSON.stringify({
        generation_id: `other-${stored++}`,
        prompt: "Change it",
        response: "Done.",
        started_at,
        ...place,
      });
    };
    while (stored < size) await server.must("POST", "/v1/import", Array.from({ length: 100 }, line).join("\n"));
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      const result = await laptop.must("blame", "totals.js", "--json");
      const { lines, exchanges } = JSON.parse(result.stdout);
      if (lines.length !== BLAMED_LINES || exchanges.length !== BLAMED_TURNS)
        throw new Error(`blame found ${exchanges.length} turns`);
      times.push(result.ms);
    }
    return median(times);
  };
  const [small, large] = [await timeWith(OTHER_TURNS), await timeWith(10 * OTHER_TURNS)];
  const started = performance.now();
  git(laptop.workspace, ["blame", "totals.js"]);
  const name = `blame of ${BLAMED_LINES} lines by ${BLAMED_TURNS} turns`;
  return [
    {
      name: `${name}, among ${OTHER_TURNS}`,
      value: `${ms(small)}, and git's own ${ms(performance.now() - started)}`,
      target: "1 s",
      isMet: small <= 1000,
    },
    {
      name: `${name}, among ${10 * OTHER_TURNS}`,
      value: ms(large),
      target: "at most 1.3 times that",
      isMet: large <= 1.3 * small,
    },
  ];
}

/** The same turns are back-filled into two new stores, with their fingerprints and without. */
async function measureRows() {
  const written = [];
  for (const fingerprints of [{ source: "transcript", masks: "", files: [["a.ts", "Xk3_a".repeat(90)]] }, undefined]) {
    const turns = Array.from({ length: 100 }, (_, index) => {
      const generation_id = `turn-${index}`;
      const started_at = new Date(timeOfCommit(index)).toISOString();
      const transcript = { generation_id, started_at, prompts: ["Change it"], files_edited: ["/shop/a.ts"] };
      return { agent: "claude-code", generation_id, transcript, fingerprints };
    });
    const server = await startMetered();
    try {
      await server.must("POST", "/v1/backfill", { turns: turns.splice(0, 1) });
      await server.get("/meter");
      await server.must("POST", "/v1/backfill", { turns });
      written.push(Object.values((await server.get("/meter")).rowsWritten).reduce((sum, rows) => sum + rows, 0));
    } finally {
      await server.stop();
    }
  }
  const value = `${written[0]} with fingerprints, ${written[1]} without`;
  return {
    name: "Rows written for 99 turns",
    value,
    target: "the same",
    isMet: written[0] > 0 && written[0] === written[1],
  };
}

export async function measure() {
  const rows = [await measureRows()];
  for (const part of [measureReach, measureSpeed]) {
    const server = await Server.start();
    const laptop = await Laptop.installed(server, "--agent", "claude-code");
    Object.assign(laptop.env, { TURNLOG_URL: server.url, TURNLOG_TOKEN: server.token });
    try {
      rows.push(...(await part(server, laptop)));
    } finally {
      await laptop.remove();
      await server.stop();
    }
  }
  return rows;
}
