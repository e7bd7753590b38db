// Slow: each test installs wrangler from the npm registry, as a user would.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { filesUnder, must, programsNamed } from "../cli/support/run.ts";
import { Laptop } from "../support/laptop.ts";
import { ROOT, removeDir, Server, scratchDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { Cloudflare } from "./support/cloudflare.ts";

const INSTALL_TIMEOUT_MS = 600_000;
const NODE_20 = programsNamed("node").find((node) => execFileSync(node, ["--version"]).toString().startsWith("v20."));
const CONDA = ["micromamba", "mamba", "conda"].flatMap(programsNamed)[0];

const folder = scratchDir();
const source = join(folder, "the source");
// npm tells its scripts where it runs and what; a user's shell holds none of that.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_registry)/.test(name)));
const git = (...args) =>
  must(["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: source });

/** A repository of the working tree as it stands, committed or not. */
beforeAll(async () => {
  const listed = await must(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
    env,
  });
  for (const path of listed.split("\0").filter((one) => one && existsSync(join(ROOT, one)))) {
    cpSync(join(ROOT, path), join(source, path));
  }
  await git("init", "-q");
  await git("add", "-A");
  await git("commit", "-qm", "Copy the working tree");
});
afterAll(() => removeDir(folder), INSTALL_TIMEOUT_MS);

async function install(name, spec, path = env.PATH) {
  const prefix = join(folder, name);
  mkdirSync(prefix);
  const flags = ["--prefix", prefix, "--prefer-offline", "--no-audit", "--no-fund"];
  await must(["npm", "install", ...flags, spec], { cwd: prefix, env: { ...env, PATH: path } });
  return join(prefix, "node_modules/.bin/turnlog");
}

async function fetchNode20() {
  const prefix = join(folder, "node20");
  await must([CONDA, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "nodejs=20"], {
    env,
  });
  return join(prefix, "bin/node");
}

/** Pairs a turn, and finds it with the installed command. */
async function expectMainJob(node, program, settings = {}) {
  const server = await Server.start(settings, { command: [node, program, "serve"], cwd: folder });
  onTestFinished(() => server.stop());
  expect(await server.sendAll(turn().pair("Installed?", "Yes."))).toEqual(["pending", "paired"]);
  const exported = await must([node, program, "export"], {
    env: { TURNLOG_URL: server.url, TURNLOG_TOKEN: server.token },
  });
  expect(JSON.parse(exported)).toMatchObject({ prompt: "Installed?", response: "Yes." });
  expect((await server.call("GET", "/turnlog.mjs")).text).toMatch(/^#!\/usr\/bin\/env node/);
  return server;
}

/** Sets up a new home. Once `installation` is deleted, a turn must still start the server and be found. */
async function expectSetup(command, installation, path = env.PATH) {
  const laptop = new Laptop();
  onTestFinished(() => laptop.turnlog("uninstall").then(() => laptop.remove()));
  // npm keeps its settings and its cache.
  const kept = { npm_config_userconfig: join(homedir(), ".npmrc"), npm_config_cache: join(homedir(), ".npm") };
  const cache = { XDG_CACHE_HOME: join(laptop.scratch, "cache") };
  await must(command, {
    cwd: installation,
    env: { ...env, ...kept, ...cache, PATH: path, HOME: laptop.home, XDG_STATE_HOME: "" },
  });
  await laptop.must("stop");
  for (const gone of [installation, cache.XDG_CACHE_HOME]) removeDir(gone);
  await laptop.fireAll(turn().pair("Installed?", "Yes."));
  await laptop.idle();
  expect(await must([laptop.files.launcher, "search", "installed"], { env: laptop.env })).toContain("Yes.");
}

function fingerprint(path) {
  return filesUnder(path).map((file) => `${file} ${statSync(file).mtimeMs}`);
}

describe("installed from npm pack", { timeout: INSTALL_TIMEOUT_MS }, () => {
  let program: string;
  let untouched = [];
  beforeAll(async () => {
    // `npm test` has built dist/ already, and other tests are running from it.
    cpSync(join(ROOT, "dist"), join(source, "dist"), { recursive: true });
    const tarball = await must(["npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
      cwd: source,
      env,
    });
    program = await install("from a tarball", join(folder, tarball.trim()));
    untouched = fingerprint(join(folder, "from a tarball"));
  }, INSTALL_TIMEOUT_MS);

  test("turnlog serve runs the main job", async () => {
    await expectMainJob(process.execPath, program);
    expect(fingerprint(join(folder, "from a tarball"))).toEqual(untouched);
  });

  test("turnlog deploy works, and changes nothing in the package", async () => {
    const cloudflare = await Cloudflare.start();
    onTestFinished(() => cloudflare.stop());
    const run = await cloudflare.deploy([], { command: [program, "deploy"] });
    expect(run.code, run.stderr).toBe(0);
    expect(await (await cloudflare.client(run.adminToken)).sendAll(turn().pair())).toEqual(["pending", "paired"]);
    expect(fingerprint(join(folder, "from a tarball"))).toEqual(untouched);
  });

  test("turnlog serve runs the main job when Node 20 starts it", async ({ skip }) => {
    skip(!CONDA && !process.env.TURNLOG_TEST_THOROUGH, "needs micromamba, mamba or conda");
    expect(CONDA, "micromamba, mamba or conda on PATH").toBeDefined();
    const node = NODE_20 ?? (await fetchNode20());
    const server = await expectMainJob(node, program, { XDG_CACHE_HOME: join(folder, "a cache") });
    expect(server.log).toContain(`Taking Node 24 from conda-forge into ${join(folder, "a cache/turnlog/node24")}`);
  });

  test("turnlog setup outlives the package", async () => {
    await expectSetup([process.execPath, program, "setup", "--yes"], join(folder, "from a tarball"));
  });
});

test("installed from a git URL, by Node 20 if there is one, turnlog serve and setup work", {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const path = NODE_20 ? `${dirname(NODE_20)}:${env.PATH}` : env.PATH;
  const program = await install("from git", `git+${pathToFileURL(source)}`, path);
  await expectMainJob(process.execPath, program);
  await expectSetup([process.execPath, program, "setup", "--yes"], join(folder, "from git"));
});

test("npm run setup works in a fresh clone, by Node 20 if there is one", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const clone = join(folder, "a clone");
  await git("clone", "-q", ".", clone);
  await expectSetup(["npm", "run", "setup"], clone, NODE_20 && CONDA ? `${dirname(NODE_20)}:${env.PATH}` : env.PATH);
});
