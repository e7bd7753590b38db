import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Each release that has fixtures, with the path and the text of any of its server's, and the folder of its laptop's. */
export const RELEASES = readdirSync(import.meta.dirname)
  .filter((name) => /^v\d+$/.test(name))
  .map((name) => {
    const path = (file) => join(import.meta.dirname, name, "server", file);
    return {
      name,
      path,
      laptop: join(import.meta.dirname, name, "laptop"),
      read: (file) => readFileSync(path(file), "utf8"),
    };
  });
