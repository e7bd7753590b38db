// Usage: npm run chaos [-- --seed N --turns N --laptops N]
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { buildLastRelease } from "./last-release.ts";
import { runChaos } from "./run.ts";

const defaults = { seed: randomInt(1, 1e9), turns: 2000, laptops: 4 };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: `${value}` }]),
);
const [seed, turnCount, laptopCount] = Object.keys(defaults).map((name) => Number(parseArgs({ options }).values[name]));
if (![seed, turnCount, laptopCount].every(Number.isInteger) || laptopCount < 1 || turnCount < laptopCount) {
  console.error("--seed, --turns and --laptops take whole numbers, with at least one turn for each laptop.");
  process.exit(2);
}
// Exiting, unlike dying of the signal, also ends the server.
process.on("SIGINT", () => process.exit(130));

console.log(`Seed ${seed}: ${turnCount} turns on ${laptopCount} laptops`);
const { mishaps, events, stored, volumes, editsDropped, faults } = await runChaos({
  seed,
  turnCount,
  laptopCount,
  lastRelease: buildLastRelease(),
  onProgress: console.log,
});

const list = (entries) => entries.map(([name, count]) => `${count} ${name}`).join(", ");
console.log(`\nFired ${events} events through ${list(Object.entries(mishaps))}`);
console.log(
  `Stored ${stored} exchanges and delegations in ${volumes} volumes; ${editsDropped} edits came over a TTL before any text, and were dropped`,
);
for (const [kind, found] of Object.entries(faults))
  for (const fault of found.slice(0, 10)) console.log(`${kind}: ${fault}`);
console.log(`Seed ${seed}: ${list(Object.entries(faults).map(([kind, found]) => [kind, found.length]))}`);
process.exitCode = Object.values(faults).flat().length > 0 ? 1 : 0;
