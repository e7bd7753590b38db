// The turns of one of Cursor's chats, from its transcript or its database. Neither has turn ids, so one is made up as
// CHAT@KEY-N. KEY is a digest of the prompt and of the last known time, and N counts the turns with that key.
import { isOwnPrompt } from "../../../schema/agents/cursor.ts";
import { sketchAnswer } from "../../../schema/match.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import { MINUTE } from "../../../schema/time.ts";
import type { Cursor, HistoryTurn } from "../history.ts";
import type { FileSource } from "../kit/file-history.ts";
import { TurnBuilder } from "../kit/turn-builder.ts";

export type Memory = {
  lastTime: number | null;
  /** The digest of each turn's time and prompt since that time changed. */
  keys: string;
  /** Digests of the whole chat so far, and of its prompts alone. */
  content: string;
  prompts: string;
};

export const NO_MEMORY: Memory = { lastTime: null, keys: "", content: "", prompts: "" };

type ChatScan = { source: FileSource; memory: Memory; turns: HistoryTurn[]; cursorHere(): Cursor | null };

export class Chat {
  turn: TurnBuilder | null = null;
  readonly #scan: ChatScan;
  readonly #workspaces: string[];
  readonly #counts = new Map<string, number>();

  /** `workspaces` are the folders in which it may have worked. */
  constructor(scan: ChatScan, workspaces: string[]) {
    this.#scan = scan;
    this.#workspaces = workspaces;
    for (const key of scan.memory.keys.split(" ")) this.#count(key);
  }

  /** `time` is when the prompt was given, where that is known. */
  open(prompt: string, time: number | null): TurnBuilder {
    this.close(true);
    const { source, memory } = this.#scan;
    const cursor = this.#scan.cursorHere();
    if (time !== null && time !== memory.lastTime) {
      Object.assign(memory, { lastTime: time, keys: "" });
      this.#counts.clear();
    }
    const key = shortDigest(`${memory.lastTime} ${prompt}`);
    memory.keys += ` ${key}`;
    const isTyped = prompt !== "" && !isOwnPrompt(prompt);
    const turn = new TurnBuilder(
      {
        agent: "cursor",
        generation_id: `${source.fileId.slice(0, 200)}@${key}-${this.#count(key)}`,
        conversation_id: source.conversationId,
        origin: source.isSubagent ? "subagent" : isTyped ? "user" : "system",
        cwd: this.#workspaces.length === 1 ? this.#workspaces[0] : null,
        cursor,
      },
      time,
    );
    turn.ask(prompt);
    for (const folder of this.#workspaces) turn.visit(folder);
    this.turn = turn;
    return turn;
  }

  /**
   * Gives the turn two content keys: see hook/sync/originals.ts. A duplicated chat is an unmarked copy under a new id,
   * which is recognized by all that was asked and answered so far. A chat that is both in the database and in a
   * transcript is recognized by its id and its prompts.
   */
  close(isOver: boolean): void {
    if (!this.turn) return;
    const { source, memory, turns } = this.#scan;
    const built = this.turn.build(isOver);
    const minute = Math.floor((this.turn.startedAt ?? 0) / MINUTE);
    const said = sketchAnswer(built.messages.map(({ text }) => text));
    // A first prompt alone is not enough to tell two chats apart.
    const isDistinct = said.length > 0 || memory.content !== "";
    memory.content = shortDigest(JSON.stringify([memory.content, minute, built.prompts, said, built.files_edited]));
    memory.prompts = shortDigest(JSON.stringify([memory.prompts, source.fileId, built.prompts]));
    turns.push({ ...built, ended_at: null, contentKeys: [memory.prompts, ...(isDistinct ? [memory.content] : [])] });
    this.turn = null;
  }

  #count(key: string): number {
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    return this.#counts.get(key) ?? 0;
  }
}
