// From `turnlog setup` to a history that can be searched, and a search that has to start the server.
import { Laptop, run } from "../support/laptop.ts";
import { CLI } from "../support/server.ts";
import { writeHistory } from "../support/transcripts.ts";
import { median } from "./support/figures.ts";

const BYTES = 350e6;
const STARTS = 5;

async function secondsOf(program, args, laptop) {
  const { code, stdout, stderr, ms } = await run(program, args, { env: laptop.env, cwd: laptop.home });
  if (code !== 0) throw new Error(`${args.join(" ")} failed:\n${stdout}${stderr}`);
  if (args.includes("--json") && JSON.parse(stdout).exchanges.length === 0) throw new Error("the search found nothing");
  return ms / 1000;
}

export async function measure() {
  const laptop = new Laptop();
  try {
    writeHistory(laptop.home, { bytes: BYTES, start: Date.now() - 20 * 86_400_000 });
    const search = () => secondsOf(laptop.files.launcher, ["search", "module-7.ts", "--json"], laptop);
    const whole = (await secondsOf(laptop.node, [CLI, "setup", "--yes"], laptop)) + (await search());
    const starts = [];
    while (starts.length < STARTS) starts.push(await laptop.must("stop").then(search));
    const cold = median(starts);
    return [
      {
        name: `From setup to ${BYTES / 1e6} MB searchable`,
        value: `${whole.toFixed(0)} s`,
        target: "under 60 s",
        isMet: whole < 60,
      },
      { name: "A search that starts the server", value: `${cold.toFixed(1)} s`, target: "under 3 s", isMet: cold < 3 },
    ];
  } finally {
    await laptop.turnlog("uninstall");
    await laptop.remove();
  }
}
