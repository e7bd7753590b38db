import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { readRepository } from "../../hook/system/git/repository.ts";
import { normalizeRepo } from "../../schema/repo.ts";
import { removeDir, scratchDir } from "../support/server.ts";

const REPO = "git.example.com/acme/shop";
const top = realpathSync(scratchDir());
const at = (path) => join(top, path);
const SETTINGS = ["user.name=Dev", "user.email=dev@example.com", "protocol.file.allow=always"].flatMap((one) => [
  "-c",
  one,
]);
const git = (folder, ...args) =>
  execFileSync("git", [...SETTINGS, ...args], {
    cwd: at(folder),
    env: { PATH: process.env.PATH, HOME: top },
    encoding: "utf8",
    stdio: "pipe",
  }).trim();

beforeAll(() => {
  git("", "init", "-b", "main", "shop");
  git("shop", "commit", "--allow-empty", "-m", "Start");
  git("shop", "remote", "add", "origin", "https://dev:hunter2@git.example.com/acme/shop.git");
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => removeDir(top));

it.each([
  "https://git.example.com/acme/shop",
  "https://dev:hunter2@git.example.com:8443/acme/shop.git/",
  "https://dev@corp.example:hun/ter#2@git.example.com/acme/shop.git",
  "https://git.example.com/acme/shop.git?token=hunter2",
  "git@git.example.com:acme/shop.git",
  "Git.Example.com:/acme/shop",
  "ssh://git@git.example.com:2222/acme/shop.git",
  "git+ssh://git@git.example.com:acme/shop.git",
  "hg::https://hunter2@git.example.com/acme/shop",
  REPO,
])("spells %s one way", (remote) => expect(normalizeRepo(remote)).toBe(REPO));

it("spells a host's SSH address like its web address", () => {
  expect(normalizeRepo("ssh://git@ssh.github.com:443/acme/shop.git")).toBe("github.com/acme/shop");
  expect(normalizeRepo("git@ssh.dev.azure.com:v3/acme/web/shop")).toBe("dev.azure.com/acme/web/_git/shop");
});

it.each([
  "",
  "/srv/shop.git",
  "../shop",
  "C:\\shop",
  "file:///srv/shop",
  "https://git.example.com",
  "https://git.example.com:8443/",
  "https://dev:hunter2@",
  "ext::ssh -i key x:y",
])("has no spelling for %j", (remote) => expect(normalizeRepo(remote)).toBeNull());

it("names the main checkout from a subfolder and from a worktree, whatever GIT_DIR says", async () => {
  mkdirSync(at("shop/packages/api"), { recursive: true });
  git("shop", "worktree", "add", "-b", "fix/cart", at("trees/cart"));
  git("shop", "tag", "main");
  const common = { project: "shop", repo: REPO, head: git("shop", "rev-parse", "HEAD") };
  vi.stubEnv("GIT_DIR", at("elsewhere"));
  expect(await readRepository(at("shop/packages/api"))).toEqual({ ...common, root: at("shop"), branch: "main" });
  expect(await readRepository(at("trees/cart"))).toEqual({ ...common, root: at("trees/cart"), branch: "fix/cart" });
});

it.each(["store.git", "store/.bare"])("names the project of the bare repository %s", async (bare) => {
  const tree = `${bare.replace(/\W/g, "-")}-tree`;
  git("", "clone", "--bare", "shop", bare);
  git(bare, "worktree", "add", "--detach", at(tree));
  expect(await readRepository(at(bare))).toMatchObject({ project: "store", root: null });
  expect(await readRepository(at(tree))).toMatchObject({ project: "store", root: at(tree), branch: null, repo: null });
});

it("takes a submodule as a project of its own, and a repository without commits as one without a head", async () => {
  git("", "init", "-b", "trunk", "mall");
  git("mall", "submodule", "add", "--name", "module", at("shop"), "vendor/till");
  git("mall/vendor/till", "worktree", "add", "--detach", at("trees/other"));
  git("mall", "config", "url.git@git.example.com:.insteadOf", "work:");
  git("mall", "remote", "add", "company", "work:acme/shop");
  expect(await readRepository(at("mall"))).toMatchObject({ project: "mall", branch: "trunk", head: null, repo: REPO });
  for (const folder of ["mall/vendor/till", "trees/other"])
    expect(await readRepository(at(folder))).toMatchObject({ project: "till" });
});

it("is quiet outside a repository and without git", async () => {
  for (const folder of [top, at("shop/gone"), "shop", "/a\0b"]) expect(await readRepository(folder)).toBeNull();
  vi.stubEnv("PATH", top);
  expect(await readRepository(at("shop"))).toBeNull();
});

it.skipIf(process.platform === "win32")(
  "runs nothing that the config names, and gives up on a git that hangs",
  async () => {
    git("", "clone", "shop", "configured");
    writeFileSync(at("program"), `#!/bin/sh\ntouch '${at("ran")}'\n`, { mode: 0o755 });
    for (const key of ["core.fsmonitor", "core.pager", "pager.remote", "core.sshCommand", "credential.helper"])
      git("configured", "config", key, at("program"));
    expect(await readRepository(at("configured"))).toMatchObject({ project: "configured" });
    expect(existsSync(at("ran"))).toBe(false);
    git("configured", "status");
    expect(existsSync(at("ran"))).toBe(true);

    git("configured", "config", "include.path", at("fifo"));
    execFileSync("mkfifo", [at("fifo")]);
    expect(await readRepository(at("configured"), 200)).toBeNull();
  },
);

it("takes git's settings from the environment, as CI gives them", async () => {
  git("", "init", "-b", "main", "in-ci");
  const settings = { COUNT: "1", KEY_0: "remote.origin.url", VALUE_0: `https://${REPO}.git` };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(`GIT_CONFIG_${name}`, value);
  expect(await readRepository(at("in-ci"))).toMatchObject({ repo: REPO, branch: "main" });
});
