import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, truncateSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { TURN_DETAILS_EVENT } from "../../../schema/turn-details.ts";
import { claudeCodeRecords, jsonLines } from "../../support/transcript-records.ts";
import { writeInto, writeTranscript } from "../../support/transcripts.ts";

export const STEPS = [{ text: "Looking.", read: "a.ts" }, { edit: "b.ts" }, { text: "Done." }];

/** The details that the stand-in has taken, after a flush. */
export async function flushed(laptop, server) {
  await laptop.must("flush");
  return detailsAt(server);
}

export const detailsAt = (server) =>
  server.payloads.filter((payload) => payload.hook_event_name === TURN_DETAILS_EVENT);
export const promptsOf = (details) => details.flatMap(({ transcript }) => transcript?.prompts ?? []);
export const allSentTo = (server) => server.requests.map(({ body }) => body).join();

export function git(folder, ...args) {
  const identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
  return execFileSync("git", ["-C", folder, ...identity, ...args], { encoding: "utf8", stdio: "pipe" }).trim();
}

/** Makes a commit, and the repository if there is none. Returns the new head. */
export function commit(folder) {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "-b", "main");
  git(folder, "commit", "-q", "--allow-empty", "-m", randomUUID());
  return git(folder, "rev-parse", "HEAD");
}

/** One conversation: it writes the agent's transcript, and fires the hooks that the agent would. */
export class Chat {
  id = randomUUID();
  turns = [];

  constructor(laptop, agent, options = {}) {
    Object.assign(this, { laptop, agent, options, cwd: laptop.workspace });
    this.write();
  }

  write(turns = this.turns) {
    const session = { conversation: this.id, cwd: this.cwd, ...this.options };
    this.path = writeTranscript(this.laptop.home, this.agent, turns, session).path;
  }

  /** A turn that begins now, and is not yet in the file. */
  next(prompt, more = {}) {
    return { id: randomUUID(), at: Date.now(), prompt, steps: STEPS, ...more };
  }

  /** Adds a turn to the file. Its records' times lie up to a second ahead. */
  record(turn) {
    this.turns.push(turn);
    this.write();
    return turn;
  }

  /** Leaves the file as it is just before the turn's answer is written. */
  recordUnfinished(turn) {
    if (this.agent === "opencode") return this.write([...this.turns, { ...turn, steps: turn.steps.slice(0, -1) }]);
    const start = readFileSync(this.path).length;
    this.write([...this.turns, turn]);
    const bytes = readFileSync(this.path);
    truncateSync(this.path, bytes.lastIndexOf("\n", bytes.indexOf(turn.steps.at(-1).text, start)) + 1);
  }

  fire(hook_event_name, turn, fields = {}) {
    const { id: session_id, cwd, path: transcript_path } = this;
    const own = {
      "claude-code": { session_id, cwd, prompt_id: turn?.id },
      codex: { session_id, cwd, turn_id: turn?.id },
      copilot: { session_id, cwd },
      opencode: { session_id, cwd, turn_id: turn?.id },
      pi: { session_id, cwd, turn_id: `${session_id}@${turn?.at}` },
      qwen: { session_id, cwd },
      gemini: { session_id, cwd, timestamp: new Date().toISOString() },
      cursor: {
        conversation_id: session_id,
        generation_id: turn?.id ?? session_id,
        cursor_version: "3.12.17",
        workspace_roots: [cwd],
      },
    };
    const { through: agent = this.agent, event, ...more } = fields;
    return this.laptop.fire({ ...own[this.agent], transcript_path, hook_event_name, ...more }, { agent, event });
  }

  async ask(turn, fields = {}) {
    const name = { cursor: "beforeSubmitPrompt", gemini: null }[this.agent];
    if (name !== null) await this.fire(name ?? "UserPromptSubmit", turn, { prompt: turn.prompt, ...fields });
  }

  /** Returns the id that the hooks give the turn. */
  async stop(turn, fields = {}) {
    const texts = turn.steps.flatMap(({ text }) => text ?? []);
    if (this.agent === "gemini") {
      const timestamp = new Date().toISOString();
      await this.fire("AfterAgent", turn, {
        prompt: turn.prompt,
        prompt_response: texts.join("\n"),
        timestamp,
        ...fields,
      });
      return `${this.id}@${timestamp}`;
    }
    if (this.agent === "cursor") {
      await this.fire("afterAgentResponse", turn, { text: texts.at(-1), ...fields });
      await this.fire("stop", turn, { status: "completed", ...fields });
    } else await this.fire("Stop", turn, { last_assistant_message: texts.at(-1), ...fields });
    return turn.id;
  }

  async play(prompt, more = {}) {
    const turn = this.next(prompt, more);
    await this.ask(turn);
    this.record(turn);
    return this.stop(turn);
  }

  /** Gives Claude Code's conversation a subagent that begins now, and returns its file's path. */
  delegate(prompt, more = {}) {
    const turn = this.next(prompt, { steps: [{ text: "Mapped." }], ...more });
    return writeSubagent(this.path, turn, { conversation: this.id, cwd: this.cwd });
  }
}

/** Waits until the times in a turn's records have passed. */
export const outlast = ({ at }) => sleep(Math.max(0, at + 1100 - Date.now()));

function writeSubagent(parentPath, turn, session) {
  const lines = jsonLines(claudeCodeRecords(turn, { ...session, isSidechain: true }));
  return writeInto(parentPath.replace(/\.jsonl$/, ""), `subagents/agent-${turn.id}.jsonl`, lines);
}
