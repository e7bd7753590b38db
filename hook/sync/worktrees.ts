// A worktree is usually deleted once its branch is merged, and git then knows nothing of it. Its path still tells.
import fs from "node:fs";
import { posix } from "node:path";
import { withParents } from "../system/disk/parents.ts";

/** `main` is the checkout that it was made from, where the path shows that. */
export type DeletedWorktree = { root: string; project: string; main: string | null };

/** As in `shop/.worktrees/fix`, `shop/worktrees/fix` and `shop.worktrees/fix`. Of several, the last counts. */
const IN_WORKTREES = /^(.+)(?:[/._-]worktrees?|\/\.trees)\/(.+)$/i;
/** A tool's own folder can lie between, as in `shop/.tool/worktrees/fix`. */
const TOOL_FOLDER = /(?:\/\.[\w-]+)?\/?$/;

/** The worktree that a folder lay in, if that is gone. */
export function deletedWorktreeOf(folder: string, userHome: string): DeletedWorktree | null {
  const [, above, below] = IN_WORKTREES.exec(folder) ?? [];
  if (!above || !below) return null;
  const [main, parts] = [above.replace(TOOL_FOLDER, ""), below.split("/")];
  const rootAt = (depth: number): string => folder.slice(0, -below.length) + parts.slice(0, depth).join("/");
  const isCheckout = (path: string): boolean => fs.existsSync(`${path}/.git`);
  // A tool that keeps every project's worktrees in the home folder names them PROJECT/NAME or HASH/PROJECT.
  if (main === userHome) {
    const project = parts.find((part) => !/^[\da-f-]{4,}$/.test(part));
    return project && !fs.existsSync(rootAt(2)) ? { root: rootAt(2), project, main: null } : null;
  }
  // A folder of source code can be named "worktrees" too.
  if (!isCheckout(main) && (fs.existsSync(main) || withParents(main).some(isCheckout))) return null;
  // A name can have slashes, as `feature/tax` has. It ends where a folder of the main checkout begins.
  const inside = parts.findIndex((part, index) => index > 0 && fs.existsSync(`${main}/${part}`));
  const root = rootAt(inside === -1 ? parts.length : inside);
  // Removing a worktree can leave its folder behind.
  const isHidden = folder.startsWith(`${main}/.`);
  const isThere = parts.some((_, index) => isCheckout(rootAt(index + 1))) || (!isHidden && fs.existsSync(root));
  return isThere ? null : { root, project: posix.basename(main), main };
}
