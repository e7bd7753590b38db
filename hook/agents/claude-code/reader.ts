// Claude Code writes one record for each block of a message. This sorts a file's records into threads, of which there
// is one, except in version 1: that wrote its subagents into the parent's file, mixed together.

import type { JsonObject } from "../../../schema/decode.ts";
import type { Reader, Scan } from "../kit/file-history.ts";
import { readHead } from "../kit/open-file.ts";
import { SeenIds } from "../kit/seen-ids.ts";
import { asLabel, asObject, asTime, parseJson } from "../kit/values.ts";
import { readCosts } from "./costs.ts";
import { type Memory, Thread } from "./thread.ts";

/** What shows a torn record to have been something else than a prompt. */
const NOT_A_PROMPT =
  /^\{"type":"(?!u)\w|"(role|type)":"(assistant|tool_result|system|progress)"|"(attachment|tool_use_id)":/;

export class SessionReader implements Reader {
  readonly #scan: Scan<Memory>;
  readonly #seen: SeenIds;
  readonly #main: Thread;
  /** Each is found by its last record's uuid. */
  readonly #sidechains = new Map<unknown, Thread>();
  #isParentFile = false;
  #latestTime = 0;

  constructor(scan: Scan<Memory>) {
    this.#scan = scan;
    this.#seen = new SeenIds(scan.memory.seen);
    this.#main = new Thread(scan, () => {
      scan.memory.seen = this.#seen.latest;
      return scan.cursorHere();
    });
  }

  take(record: JsonObject): void {
    const { source, memory } = this.#scan;
    this.#scan.agentVersion = asLabel(record.version) ?? this.#scan.agentVersion;
    if (record.type === "queue-operation" && !memory.hasTurn) memory.createdAt ??= asTime(record.timestamp);
    this.#latestTime = Math.max(this.#latestTime, asTime(record.timestamp) ?? 0);
    if (record.type === "cost-state") {
      const [totals, added] = readCosts(record, memory.costs, this.#latestTime);
      memory.costs = totals;
      for (const cost of added) this.#scan.costs.push(cost);
    }
    if (!isConversation(record)) {
      if (isUnknown(record)) this.#scan.unusedRecords++;
      else this.#main.takeBookkeeping(record);
      return;
    }
    if (this.#seen.isRepeat(asLabel(record.uuid)) || (source.isSubagent && record.isSidechain === false)) return;
    this.#isParentFile ||= record.isSidechain === false;
    if (this.#isParentFile && record.isSidechain === true) {
      const thread = this.#sidechains.get(record.parentUuid) ?? new Thread(this.#scan, () => null);
      this.#sidechains.delete(record.parentUuid);
      this.#sidechains.set(record.uuid, thread);
      thread.take(record);
    } else this.#main.take(record);
  }

  takeFragment(text: string): void {
    if (!NOT_A_PROMPT.test(text)) this.#main.close(true);
  }

  end(isOver: boolean): void {
    const { isSubagent, name } = this.#scan.source;
    const meta = isSubagent ? asObject(parseJson(readHead(name.replace(/\.jsonl$/, ".meta.json")))) : {};
    for (const thread of [...this.#sidechains.values(), this.#main]) thread.close(isOver || meta.finished === true);
  }
}

function isConversation({ type, message }: JsonObject): boolean {
  if (type !== "user" && type !== "assistant") return type === "system" || type === "attachment";
  const { content } = asObject(message);
  return typeof content === "string" || Array.isArray(content);
}

/** Bookkeeping comes in many types, and each version adds some. None has a uuid. */
function isUnknown(record: JsonObject): boolean {
  if (record.type === "user" || record.type === "assistant" || typeof record.type !== "string") return true;
  if (record.uuid) return record.type !== "progress";
  return !(record.sessionId || record.leafUuid || record.messageId || record.agentId);
}
