// How often the built-in rules mask real code, what they cost, and whether each takes linear time.
// They run here in Node, whose regular expressions are V8's as workerd's are, and whose clock is finer.
// REDACTION_CORPUS names other folders to read, joined as in PATH. REDACTION_LIST=1 prints each mask, to be judged.
import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { decode } from "../../schema/decode.ts";
import { LIMITS } from "../../schema/limits.ts";
import { BUILT_IN_RULES } from "../../schema/redact/built-in-rules.ts";
import { readSettings } from "../../schema/settings.ts";
import { IDENTIFIER_RULES } from "../../worker/core/redact/identifiers/rules.ts";
import { Redactor } from "../../worker/core/redact/redactor.ts";
import { seededRandom } from "../support/random.ts";
import { ALL_SAMPLES } from "../worker/redact/samples.ts";
import { ms } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";

const SOURCE = /\.(?:[cm]?[jt]s|json|md|rst|txt|html|xml|ya?ml|toml|sh|py|rb|go|rs|php|p[lm]|pod|[ch])$/;
const SMALL = 4_000;
const GROWTH = 8;
/** Eight times the text takes 64 times as long when the time is quadratic. */
const MOST_SLOWDOWN = 3 * GROWTH;

const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "admin-token-of-the-benchmarks" }));

function measureMasks() {
  const folders = process.env.REDACTION_CORPUS?.split(delimiter) ?? ["node_modules"];
  const entries = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  const files = entries.filter((entry) => entry.isFile() && SOURCE.test(entry.name));
  const distinct = new Set();
  let [bytes, masks] = [0, 0];
  for (const { parentPath, name } of files) {
    const text = readFileSync(join(parentPath, name), "utf8");
    bytes += Buffer.byteLength(text);
    masks += redactor.text(text).count;
    for (const { start, end } of BUILT_IN_RULES.flatMap((rule) => [...rule(text)])) {
      const value = text.slice(start, end);
      if (process.env.REDACTION_LIST && !distinct.has(value)) {
        const shown = `${text.slice(Math.max(0, start - 50), start)}«${value.slice(0, 50)}»`;
        console.error(`${name}: ${shown.replace(/[\s\p{Cc}]+/gu, " ")}`);
      }
      distinct.add(value);
    }
  }
  return {
    name: `Redaction: masks in ${(bytes / 1e6).toFixed(1)} MB of code and docs (${files.length} files)`,
    value: `${masks} (${(masks / (bytes / 1e6)).toFixed(2)} a MB), of ${distinct.size} distinct values`,
  };
}

/** The least of some runs, which other work on the machine disturbs least. */
function leastMs(work, runs) {
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return Math.min(...times);
}

/** Each sample, and seeded cuts of it, repeated: alone, and after the sample's own start. */
function hostileTexts(samples) {
  const random = seededRandom(12);
  const repeat = (head, unit) => ({
    label: JSON.stringify([head, unit]),
    of: (size) => head + unit.repeat(size / unit.length),
  });
  return samples.flatMap((sample) => {
    const cut = () => 1 + random.below(sample.length);
    const [start, end] = [cut() - 1, cut()];
    return [
      repeat("", sample),
      repeat("", sample.slice(0, cut())),
      repeat(sample.slice(0, start), sample.slice(start, start + end)),
      repeat(sample.slice(0, cut()), random.pick([..." \n\t\\\"'-=:aA1(", "a-", "a.", "\\n"])),
    ];
  });
}

function measureGrowth(name, readers, texts) {
  let slowest = { time: 0 };
  const failures = [];
  for (const { label, of } of texts) {
    const [small, large] = [of(SMALL), of(GROWTH * SMALL)];
    for (const [index, read] of readers.entries()) {
      // Under a millisecond, a ratio is noise, and quadratic time would be far more.
      if (leastMs(() => read(large), 1) < 1) continue;
      const timeOf = (text, runs) => leastMs(() => read(text), runs);
      const time = timeOf(large, 2);
      if (time > slowest.time) slowest = { time, read, of, label };
      const isSteep = time > MOST_SLOWDOWN * timeOf(small, 2) && timeOf(large, 9) > MOST_SLOWDOWN * timeOf(small, 9);
      if (isSteep) failures.push(`${name}, number ${index}: ${label}`);
    }
  }
  for (const failure of failures) console.error(`Not linear: ${failure}`);
  const atLimit = slowest.read ? leastMs(() => slowest.read(slowest.of(LIMITS.halfBytes)), 3) : 0;
  if (process.env.REDACTION_LIST) console.error(`The slowest for ${name}: ${slowest.label}`);
  return {
    name: `Time against size: ${name}, on ${texts.length} hostile texts`,
    value: `${failures.length} not linear; the slowest takes ${ms(atLimit)} at 768 KiB`,
    target: "all linear",
    isMet: failures.length === 0,
  };
}

/** With the mark that sends a body through the repair of PowerShell's damage. */
function decodeDamaged(text) {
  try {
    decode(Buffer.from(`\uFEFF${text}`));
  } catch (error) {
    if (!error.code) throw error;
  }
}

export function measure() {
  const prose = proseWriter(4)(700);
  const known = ["-----BEGIN PRIVATE KEY-----\nComment: ", "eyJ", "://a:", "token=", "curl -u "];
  const texts = hostileTexts([...known, ...ALL_SAMPLES]);
  const bodies = hostileTexts(Array(20).fill(['{"a":"é?,  "b":[{"c":"?}]} ', "?", "? ", "?]", "?, ", "ï»¿"]).flat());
  const rules = [...BUILT_IN_RULES, ...IDENTIFIER_RULES].map((rule) => (text) => [...rule(text)]);
  return [
    { name: "Redaction: 5 KB of prose", value: ms(leastMs(() => redactor.text(prose), 2000)) },
    measureMasks(),
    measureGrowth(`${rules.length} rules`, rules, texts),
    measureGrowth("the decoder", [decodeDamaged], bodies),
  ];
}
