// A worktree is usually deleted once its branch is merged, and git then knows nothing of it. Its path still tells.
import fs from "node:fs";
import { posix } from "node:path";

/** `main` is the checkout that it was made from, where the path shows that. */
export type DeletedWorktree = { root: string; project: string; main: string | null };

/** As in `shop/.worktrees/fix`, `shop/.tool/worktrees/fix` and `shop.worktrees/fix`. */
const IN_WORKTREES = /^(.+?)(\/\.[\w-]+)?(?:\/[._]?|[._-])(?:worktrees?|(?<=\/\.)trees)\/(.+)$/i;

/** The worktree that a folder lay in, if that is gone. */
export function deletedWorktreeOf(folder: string, userHome: string): DeletedWorktree | null {
  const [, main, tool, below] = IN_WORKTREES.exec(folder) ?? [];
  if (!main || !below) return null;
  const parts = below.split("/");
  const rootAt = (depth: number): string => folder.slice(0, -below.length) + parts.slice(0, depth).join("/");
  const ifGone = (found: DeletedWorktree): DeletedWorktree | null => (fs.existsSync(found.root) ? null : found);
  // A tool that keeps every project's worktrees in the home folder names them PROJECT/NAME or HASH/PROJECT.
  if (tool && main === userHome) {
    const project = parts.find((part) => !/^[\da-f-]{4,}$/.test(part));
    return project ? ifGone({ root: rootAt(2), project, main: null }) : null;
  }
  // A name can have slashes, as `feature/tax` has. It ends where a folder of the main checkout begins.
  const inside = parts.findIndex((part, index) => index > 0 && fs.existsSync(`${main}/${part}`));
  return ifGone({ root: rootAt(inside === -1 ? parts.length : inside), project: posix.basename(main), main });
}
