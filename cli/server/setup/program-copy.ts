// The local server runs from a copy of all that it needs, so that a clone can be moved or deleted, or built again.
import { constants, cpSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { withParents } from "../../../hook/system/disk/parents.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { nodeFolder, packagePath } from "../../package-root.ts";

/** Fills `draft`, which the caller then renames to `folder`. Returns the Node to run it with. */
export function copyProgram(draft: string, folder: string): string {
  for (const file of ["dist/cli.mjs", "dist/mcp-bridge.mjs", "dist/worker.js", "wrangler.toml"])
    copy(packagePath(file), join(draft, file));
  copyPackage("miniflare", packagePath(), draft);

  // A Node that turnlog fetched goes when its folder does, so it is copied too. The system's own is used in place.
  const fetched = join(nodeFolder(), "node24");
  if (!existsSync(fetched) || !process.execPath.startsWith(realpathSync(fetched))) return process.execPath;
  copy(realpathSync(fetched), join(draft, "node24"), ["include", "share", "node_modules"]);
  return join(folder, "node24", relative(realpathSync(fetched), process.execPath));
}

/**
 * Copies a package, with its dependencies nested below it. One that is not installed, as for another platform, is left
 * out.
 */
function copyPackage(name: string, dependant: string, into: string): void {
  const places = withParents(normalizePath(realpathSync(dependant))).map((parent) =>
    join(parent, "node_modules", name),
  );
  const source = places.find((place) => existsSync(join(place, "package.json")));
  if (!source) return;
  const target = join(into, "node_modules", name);
  copy(realpathSync(source), target, ["node_modules"]);
  const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  for (const each of Object.keys({ ...dependencies, ...optionalDependencies })) copyPackage(each, source, target);
}

function copy(source: string, target: string, leftOut: readonly string[] = []): void {
  const filter = (path: string): boolean => !leftOut.includes(basename(path));
  cpSync(source, target, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter });
}
