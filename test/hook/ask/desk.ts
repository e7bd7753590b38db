import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Laptop } from "../../support/laptop.ts";

/** A laptop that reads with `client`'s token, and is removed when the test ends. */
export function deskFor(client, { onTestFinished }) {
  const desk = new Laptop();
  Object.assign(desk.env, { TURNLOG_URL: client.url, TURNLOG_TOKEN: client.token, TZ: "UTC" });
  onTestFinished(() => desk.remove());
  return desk;
}

export async function store(server, lines) {
  const defaults = { started_at: "2026-03-01T12:00:00Z", prompt: "A question", response: "An answer" };
  const texts = lines.map((line) => JSON.stringify({ ...defaults, generation_id: randomUUID(), ...line }));
  while (texts.length > 0) await server.must("POST", "/v1/import", texts.splice(0, 200).join("\n"));
}

/** The prompts that a command finds. */
export async function found(desk, ...args) {
  return JSON.parse((await desk.must(...args, "--json")).stdout).exchanges.map(({ prompt }) => prompt);
}

/** A time in May 2026. */
export const may = (day, time = "12:00") => `2026-05-${String(day).padStart(2, "0")}T${time}:00Z`;

/** A repository of its own in the desk's workspace, and the turns that a teammate's agent took in another checkout of it. */
export class Checkout {
  repo = `git.example.com/acme/${randomUUID()}`;

  constructor(server, desk) {
    Object.assign(this, { server, desk });
    this.git("init", "-b", "main");
    this.git("remote", "add", "origin", `git@${this.repo.replace("/", ":")}.git`);
  }

  git(...args) {
    const env = { ...this.desk.env, GIT_AUTHOR_DATE: this.now ?? may(1), GIT_COMMITTER_DATE: this.now ?? may(1) };
    const settings = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
    return execFileSync("git", [...settings, ...args], { cwd: this.desk.workspace, env, stdio: "pipe" })
      .toString()
      .trim();
  }

  at(time) {
    this.now = time;
    return this;
  }

  write(path, ...lines) {
    this.desk.write(join("shop", path), lines.map((line) => `${line}\n`).join(""));
    return this;
  }

  commit(time, subject = "A change", ...paths) {
    this.git("add", "--", ...(paths.length > 0 ? paths : ["."]));
    this.at(time).git("commit", "-m", subject);
    return this.git("rev-parse", "HEAD");
  }

  /** Each is `[prompt, time, path, other fields]`. */
  turns(...turns) {
    const root = "/Users/mate/store";
    const shared = { repo: this.repo, user: "mate@example.com", agent: "codex", workspace_roots: [root] };
    const lines = turns.map(([prompt, started_at, path, more]) => {
      return { ...shared, prompt, started_at, files_edited: [`${root}/${path}`], ...more };
    });
    return store(this.server, lines);
  }

  why(...args) {
    return found(this.desk, "why", ...args);
  }
}
