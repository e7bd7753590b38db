// Usage: npm run bench [-- NAME...]
import { cpus } from "node:os";

const BENCHMARKS = [
  "hook",
  "ingest",
  "backlog",
  "edits",
  "sizes",
  "queries",
  "totals",
  "answers",
  "ranking",
  "audit",
  "shares",
  "store",
  "restart",
  "cost",
  "redaction",
  "backfill",
  "setup",
  "lines",
];
const ON_REQUEST = ["million"];

const names = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
const unknown = names.find((name) => ![...BENCHMARKS, ...ON_REQUEST].includes(name));
if (unknown) {
  console.error(`No benchmark is named ${unknown}. The benchmarks: ${[...BENCHMARKS, ...ON_REQUEST].join(", ")}.`);
  process.exit(2);
}

const rows = [];
for (const name of names) {
  console.error(`Measuring ${name}`);
  rows.push(...(await (await import(`./${name}.ts`)).measure()));
}

const verdict = ({ target, isMet }) => (target ? `${target}: ${isMet ? "met" : "MISSED"}` : "");
const table = [["Measure", "Result", "Target"], ...rows.map((row) => [row.name, row.value, verdict(row)])];
const widths = table[0].map((_, column) => Math.max(...table.map((cells) => cells[column].length)));
table.splice(
  1,
  0,
  widths.map((width) => "-".repeat(width)),
);
console.log(`\n${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, local workerd\n`);
for (const cells of table) console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`);
process.exitCode = rows.some(({ isMet }) => isMet === false) ? 1 : 0;
