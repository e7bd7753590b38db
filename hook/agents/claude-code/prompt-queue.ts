// What is typed while the agent works goes into a queue. It leaves by `dequeue`, to open the next turn as a user
// record, or by `remove`, to join the running turn. Newer versions also write one that joins as an attachment.
import type { JsonObject } from "../../../schema/decode.ts";
import { asParts } from "../kit/values.ts";
import { isFromAgent, typedText } from "./typed.ts";

/** Each method returns the text that joins the running turn, or an empty one. */
export class PromptQueue {
  #waiting: string[] = [];
  /**
   * A text can be recorded both as an operation and as an attachment. These have been seen in one form, and are skipped
   * in the other.
   */
  readonly #joined = { operation: [] as string[], attachment: [] as string[] };

  takeOperation(record: JsonObject): string {
    const { operation, reason } = record;
    const content = typedText(asParts(record.content));
    if (operation === "enqueue") this.#waiting.push(content);
    if (operation === "dequeue") this.#waiting.shift();
    if (operation === "popAll") this.#waiting = [];
    if (operation !== "remove") return "";
    const [text = ""] = this.#waiting.splice(Math.max(0, this.#waiting.indexOf(content)), 1);
    // A version that gives a reason writes the attachment, which also says whose text it is.
    return reason !== undefined || isFromAgent(record, text) ? "" : this.#join(content || text, "operation");
  }

  takeAttachment(attachment: JsonObject): string {
    const text = typedText(asParts(attachment.prompt));
    const isTyped = (attachment.commandMode ?? "prompt") === "prompt" && !isFromAgent(attachment, text);
    return isTyped ? this.#join(text, "attachment") : "";
  }

  #join(text: string, way: "operation" | "attachment"): string {
    const other = this.#joined[way === "operation" ? "attachment" : "operation"];
    if (!other.includes(text)) {
      this.#joined[way].push(text);
      return text;
    }
    other.splice(other.indexOf(text), 1);
    return "";
  }
}
