import { mkdirSync } from "node:fs";
import { afterAll, expect, it } from "vitest";
import { deletedWorktreeOf } from "../../hook/sync/worktrees.ts";
import { removeDir, scratchDir } from "../support/server.ts";

const home = scratchDir();
const FOLDERS = ["shop/.git", "shop/src", "shop/.worktrees/left", "shop/.worktrees/kept/.git", "shop/worktrees/source"];
for (const folder of FOLDERS) mkdirSync(`${home}/${folder}`, { recursive: true });
afterAll(() => removeDir(home));

it.each([
  ["shop/.worktrees/1", "shop/.worktrees/1", "shop"],
  ["shop/.worktrees/left/src", "shop/.worktrees/left", "shop"],
  ["shop/.claude/worktrees/feature/tax/src/cart", "shop/.claude/worktrees/feature/tax", "shop"],
  ["shop-worktrees/fix/src", "shop-worktrees/fix", "shop"],
  ["worktrees/gone/.worktrees/1", "worktrees/gone/.worktrees/1", "gone"],
  [".cursor/worktrees/shop/1/src", ".cursor/worktrees/shop/1", "shop"],
  [".codex/worktrees/3fa9/shop", ".codex/worktrees/3fa9/shop", "shop"],
])("takes %s for the deleted worktree %s of %s", (folder, root, project) => {
  expect(deletedWorktreeOf(`${home}/${folder}`, home)).toMatchObject({ root: `${home}/${root}`, project });
});

it.each([
  "shop/.worktrees/kept/new",
  "shop/worktrees/source",
  "shop/src/worktrees/old",
  "shop/cmd/git-worktree/old",
  "shop/old",
])("takes %s for none", (folder) => expect(deletedWorktreeOf(`${home}/${folder}`, home)).toBeNull());
