// Records a release's fixtures, once, on Linux: node test/compatibility/record.ts v4
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

const [release] = process.argv.slice(2);
const here = (...path) => join(import.meta.dirname, ...path);
if (!release || existsSync(here(release))) throw new Error("Name a release that has no fixtures yet, such as v4.");

execFileSync(process.execPath, [here("record-server.ts"), here(release, "server")], { stdio: "inherit" });
// Loop rules are named and checksummed by their folder, so the laptop needs a real /home/dev. It gets a private one.
const inOwnHome = ["-rm", "sh", "-c", 'mount -t tmpfs none /home && exec "$@"', "sh"];
execFileSync("unshare", [...inOwnHome, process.execPath, here("record-laptop.ts"), here(release, "laptop")], {
  stdio: "inherit",
});
