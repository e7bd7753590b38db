// Most tests only need turnlog to be installed. Copying a home that `install` made is far quicker than running it again.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { spoolFor } from "../../hook/spool/layout.ts";
import { readConfig, writeConfig } from "../../hook/system/config.ts";

/** By the flags of `install`. */
const templates = new Map();

/** What differs between two installations with the same flags. */
const particulars = ({ scratch, files }, { url }) => [basename(scratch), url, basename(spoolFor(files, url).root)];

/** Leaves a new laptop as `laptop.install(server, ...flags)` would. */
export async function installByCopy(laptop, server, ...flags) {
  const template = templates.get(flags.join());
  if (!template) {
    await laptop.install(server, ...flags);
    templates.set(flags.join(), { entries: readTree(laptop.home), particulars: particulars(laptop, server) });
    return laptop;
  }
  const own = particulars(laptop, server);
  const adapt = (text) => template.particulars.reduce((sofar, old, index) => sofar.replaceAll(old, own[index]), text);
  for (const { path, mode, text } of template.entries) {
    if (text === null) mkdirSync(join(laptop.home, adapt(path)), { recursive: true, mode });
    else writeFileSync(join(laptop.home, adapt(path)), adapt(text), { mode });
  }
  const config = readConfig(laptop.files);
  for (const agent in config.reading_since) config.reading_since[agent] = new Date().toISOString();
  writeConfig(laptop.files, config);
  return laptop;
}

/** Each folder comes before what it holds, and has no text. */
function readTree(root) {
  return readdirSync(root, { recursive: true }).map((path) => {
    const stat = statSync(join(root, path));
    return { path, mode: stat.mode, text: stat.isFile() ? readFileSync(join(root, path), "utf8") : null };
  });
}
