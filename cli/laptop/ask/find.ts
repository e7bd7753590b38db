// Finds what a person means by an id or by a link to the viewer.
import { oneLine } from "../../../hook/system/wording.ts";
import type { Conversation } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { ApiFailure } from "../../common/server-api.ts";
import type { Reader } from "./reader.ts";

export async function find(reader: Reader, typed: string): Promise<Exchange | Conversation> {
  const linked = /#\/(?:exchanges|conversations)\/([^?]+)/.exec(typed)?.[1];
  const id = linked ? decodeURIComponent(linked.trim()) : typed.trim();
  if (id === "") throw new Error("The id is empty.");
  const exchange = /^[0-9a-f]{32}$/.test(id) ? await reader.exchange(id).catch(nullIfMissing) : null;
  const found = exchange ?? (await readConversation(reader, id).catch(nullIfMissing));
  if (found) return found;
  throw new Error(`No exchange or conversation that you may read has the id ${oneLine(id)}.`);
}

/** All of that conversation, or of that exchange's. There is at least one. */
export async function findExchanges(reader: Reader, typed: string): Promise<Exchange[]> {
  const found = await find(reader, typed);
  if (!("exchanges" in found))
    return found.conversation_id === null ? [found] : (await readConversation(reader, found.conversation_id)).exchanges;
  if (found.exchanges.length === 0) throw new Error("This conversation has no exchange yet.");
  return found.exchanges;
}

async function readConversation(reader: Reader, id: string): Promise<Conversation> {
  const path = `/v1/conversations/${encodeURIComponent(id)}`;
  const conversation = await reader.get<Conversation>(path, {}, "delegations");
  while (conversation.next_cursor !== null) {
    const page = await reader.get<Conversation>(path, { cursor: conversation.next_cursor }, "delegations");
    conversation.exchanges.push(...page.exchanges);
    conversation.next_cursor = page.next_cursor;
  }
  return conversation;
}

function nullIfMissing(error: unknown): null {
  if (error instanceof ApiFailure && error.code === "not_found") return null;
  throw error;
}
