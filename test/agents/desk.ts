import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { must, start } from "../cli/support/run.ts";
import { eventually } from "../support/laptop.ts";
import { CLI, removeDir, Server, scratchDir } from "../support/server.ts";
import { startMockModel } from "./mock-model.ts";

export const QUESTION = "Why is the build red? 为什么";
export const ANSWER = 'A "snapshot" is stale.\n\nUpdate it. ✔';
export const ONE_TURN = { [QUESTION]: [{ text: ANSWER }] };
export const SENT_BACK = { ...ONE_TURN, "Run the tests.": [{ text: "They pass." }] };

/** Another tool's hook, which sends the agent back to work once. */
export function sendBackHook(decision) {
  const reply = JSON.stringify({ decision, reason: "Run the tests." });
  return [{ hooks: [{ type: "command", command: `if grep -q '"stop_hook_active":false'; then echo '${reply}'; fi` }] }];
}

/** A developer's scratch home and project, with a turnlog server and a mock model. It lasts for one test. */
export class Desk {
  root = scratchDir();
  home = join(this.root, "Owner's home");
  project = join(this.home, "shop");
  env = { HOME: this.home, TMPDIR: join(this.root, "tmp") };

  /** `script` is the mock model's, or a function that makes it from the project's path. */
  static async open(script) {
    const desk = new Desk();
    for (const folder of [desk.project, desk.env.TMPDIR]) mkdirSync(folder, { recursive: true });
    desk.model = await startMockModel(typeof script === "function" ? script(desk.project) : script);
    // A lone half is stored after this long, so that one that should not be there gets seen.
    desk.server = await Server.start({ TURNLOG_TTL_SECONDS: "1" });
    desk.laptop = await desk.server.mint("ingest", "owner@example.com");
    onTestFinished(async () => {
      if (desk.#isInstalled()) await desk.turnlog("uninstall");
      await Promise.all([desk.model.close(), desk.server.stop()]);
      removeDir(desk.root);
    });
    return desk;
  }

  write(path, content) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  run(...command) {
    return must(["timeout", "90", ...command], { env: this.env, cwd: this.project });
  }

  /** Runs an agent in a terminal, as a person does. It needs tmux. */
  async openTerminal(...command) {
    const tmux = (...args) => this.run("tmux", "-u", "-S", join(this.root, "tmux"), ...args);
    await tmux("new-session", "-d", "-x", "160", "-y", "50", ...command);
    onTestFinished(() => tmux("kill-server"));
    return {
      shows: (text) => eventually(async () => expect(await tmux("capture-pane", "-p")).toContain(text)),
      /** A key's name, or text. The pause keeps the next from being taken for part of a paste. */
      press: (keys) => tmux("send-keys", keys).then(() => sleep(500)),
    };
  }

  turnlog(...args) {
    return this.run(process.execPath, CLI, ...args);
  }

  /** Its exit code and output. */
  doctor() {
    return start([process.execPath, CLI, "doctor"], { env: this.env, cwd: this.project }).ended;
  }

  install(agent) {
    return this.turnlog("install", "--url", this.server.url, "--token", this.laptop.token, "--agent", agent);
  }

  /** All that is stored once everything has been sent, oldest first. Nothing may have been refused. */
  async exchanges() {
    if (this.#isInstalled()) await this.turnlog("flush");
    await sleep(2000);
    const { rejections } = await this.server.get("/v1/rejections");
    if (rejections.length > 0) throw new Error(`events were refused: ${JSON.stringify(rejections)}`);
    return this.server.list({ status: "all", order: "asc" });
  }

  /** Everything that the model was told in the conversation. */
  modelContext() {
    return JSON.stringify(this.model.requests.map((body) => body.messages ?? body.input ?? body.contents));
  }

  #isInstalled() {
    return existsSync(join(this.home, ".turnlog"));
  }
}
