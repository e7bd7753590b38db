// Cursor's older chats are only in its editor's database. Just the table `cursorDiskKV` is read, since another holds
// login tokens. There `composerData:CHAT` has a chat's order, and `bubbleId:CHAT:BUBBLE` each of its messages.

import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { JsonObject } from "../../../schema/decode.ts";
import { errorMessage } from "../../system/disk/files.ts";
import { type HistoryTurn, IDLE_MS, type Listing, type Places, type Reading, type Source } from "../history.ts";
import type { FileSource } from "../kit/file-history.ts";
import { withDatabase } from "../kit/sqlite.ts";
import type { TurnBuilder } from "../kit/turn-builder.ts";
import { UNKNOWN_USAGE } from "../kit/turn-builder.ts";
import { asCount, asLabel, asList, asObject, asText, asTime, parseJson } from "../kit/values.ts";
import { applicationData } from "../places.ts";
import { Chat, NO_MEMORY } from "./chat.ts";
import { editsOf } from "./edits.ts";

const CHAT_KEY = "composerData:";
const [USER, ASSISTANT] = [1, 2];
const EDIT_TOOL = /^(edit_file|search_replace|write|delete_file|apply_patch|MultiEdit)/;

/** The values can be text or bytes, and a database can have gigabytes of them, so SQLite picks out the few fields. */
const LIST_CHATS = `
  SELECT key, length(chat) AS bytes, chat ->> '$.createdAt' AS created, chat ->> '$.lastUpdatedAt' AS updated,
    chat ->> '$.subagentInfo.parentComposerId' AS parent
  FROM (SELECT key, CAST(value AS TEXT) AS chat FROM cursorDiskKV WHERE key >= 'composerData:' AND key < 'composerData;')
  WHERE json_valid(chat) AND coalesce(chat -> '$.fullConversationHeadersOnly[0]', chat -> '$.conversation[0]') IS NOT NULL
  ORDER BY created`;

type ChatSource = FileSource & { database: string };

export function isInDatabase(source: Source): source is ChatSource {
  return "database" in source;
}

export function listChats(places: Places): Listing {
  const path = join(applicationData(places), "Cursor/User/globalStorage/state.vscdb");
  if (!fs.existsSync(path)) return { sources: [], leftOut: [] };
  try {
    const sources = withDatabase(path, (database) => database.prepare(LIST_CHATS).all()).map((row): ChatSource => {
      const fileId = asText(row.key).slice(CHAT_KEY.length);
      const [parent, bytes, createdAt] = [asLabel(row.parent), asCount(row.bytes), Number(row.created) || 0];
      const modifiedAt = Math.max(createdAt, Number(row.updated) || 0);
      const names = { name: `${path}#${fileId}`, database: path, fileId, conversationId: parent ?? fileId };
      return { ...names, isSubagent: parent !== null, stamp: `${bytes} ${modifiedAt}`, bytes, createdAt, modifiedAt };
    });
    return { sources, leftOut: [] };
  } catch (error) {
    return { sources: [], leftOut: [{ path, cause: `could not be read: ${errorMessage(error)}` }] };
  }
}

export function readChat(source: ChatSource, now: number): Reading {
  const reading: Reading = { turns: [], problem: null, agentVersion: null, omissions: [] };
  try {
    withDatabase(source.database, (database) => {
      const select = database.prepare("SELECT CAST(value AS TEXT) AS json FROM cursorDiskKV WHERE key = ?");
      const read = (key: string): JsonObject => asObject(parseJson(asText(select.get(key)?.json)));
      const data = read(CHAT_KEY + source.fileId);
      // The oldest chats hold their messages themselves.
      const headers = asList(data.fullConversationHeadersOnly).map(asObject);
      const bubbles = headers.length > 0 ? headers : asList(data.conversation).map(asObject);
      const whole = (bubble: JsonObject): JsonObject =>
        "text" in bubble ? bubble : read(`bubbleId:${source.fileId}:${asText(bubble.bubbleId)}`);
      reading.turns = turnsOf(source, data, bubbles, whole, now - source.modifiedAt > IDLE_MS);
    });
    return reading.turns.length > 0 ? reading : { ...reading, problem: "not_understood" };
  } catch {
    return { ...reading, problem: "unreadable" };
  }
}

function turnsOf(
  source: ChatSource,
  data: JsonObject,
  bubbles: JsonObject[],
  whole: (bubble: JsonObject) => JsonObject,
  isOver: boolean,
): HistoryTurn[] {
  const turns: HistoryTurn[] = [];
  const uri = asText(asObject(asObject(data.workspaceIdentifier).uri).external);
  const workspaces = uri.startsWith("file:///") && !uri.endsWith(".code-workspace") ? [fileURLToPath(uri)] : [];
  const chat = new Chat({ source, memory: { ...NO_MEMORY }, turns, cursorHere: () => null }, workspaces);
  for (const header of bubbles) {
    const bubble = whole(header);
    if (bubble.type === USER) chat.open(asText(bubble.text).trim(), asTime(bubble.createdAt));
    else if (bubble.type === ASSISTANT) takeReply(chat.turn ?? chat.open("", asTime(bubble.createdAt)), bubble);
    // A prompt whose row is gone must not leave its answer to the one before.
    else if (header.type !== ASSISTANT) chat.close(true);
  }
  chat.close(isOver);
  return turns;
}

function takeReply(turn: TurnBuilder, bubble: JsonObject): void {
  if (!bubble.isThought) turn.say(asText(bubble.text).trim());
  turn.facts.model = asLabel(asObject(bubble.modelInfo).modelName) ?? turn.facts.model;
  const { inputTokens, outputTokens } = asObject(bubble.tokenCount);
  const usage = { ...UNKNOWN_USAGE, input_tokens: asCount(inputTokens), output_tokens: asCount(outputTokens) };
  turn.spend(null, usage, { isSum: true });
  const tool = asObject(bubble.toolFormerData);
  if (!tool.name) return;
  turn.startTool(null, asLabel(tool.name));
  const path = asText(asObject(parseJson(asText(tool.params))).relativeWorkspacePath);
  if (tool.status === "completed" && EDIT_TOOL.test(asText(tool.name)))
    turn.edit(editsOf(path, parseJson(asText(tool.rawArgs))));
}
