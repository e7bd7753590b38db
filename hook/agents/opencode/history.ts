import fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorMessage, followLinks, listFolder } from "../../system/disk/files.ts";
import { type History, IDLE_MS, type LeftOut, type Places, type Reading } from "../history.ts";
import { type DatabaseSession, sessionsInDatabase, withMessages } from "./database.ts";
import { type Messages, readTurns, type SessionCursor } from "./reader.ts";
import { type StoredSession, sessionsInStorage, storedMessages } from "./storage.ts";

type AnySession = DatabaseSession | StoredSession;

export const history: History = {
  version: 1,
  folders: (places) => [...dataFolders(places), ...databases(places).map((path) => dirname(path))],
  list: (places) => find(places),
  locate: (places, conversationId) => find(places, conversationId).sources,
  read(source, cursor, now) {
    const session = source as AnySession;
    const from = (cursor as SessionCursor | null)?.from ?? 0;
    const reading: Reading = { turns: [], problem: null, agentVersion: session.version, omissions: [] };
    const read = (messages: Messages): Reading => {
      const turns = readTurns(session, messages, now - session.modifiedAt > IDLE_MS);
      if (messages.list.every(({ role }) => role === "user" || role === "assistant")) return { ...reading, turns };
      return turns.length > 0
        ? { ...reading, turns, omissions: ["has damaged messages"] }
        : { ...reading, problem: "not_understood" };
    };
    try {
      return "database" in session ? withMessages(session, from, read) : read(storedMessages(session, from));
    } catch {
      return { ...reading, problem: "unreadable" };
    }
  },
};

function dataFolders({ home, env }: Places): string[] {
  const parents = [env.XDG_DATA_HOME || [], join(home, ".local/share")].flat();
  return [...new Set(parents.map((parent) => followLinks(resolve(parent, "opencode"))))];
}

/** A build from another channel than the released one has `opencode-CHANNEL.db`. */
function databases(places: Places): string[] {
  const folders = dataFolders(places);
  const named = places.env.OPENCODE_DB ? [resolve(folders[0] ?? "", places.env.OPENCODE_DB)] : [];
  const usual = folders.flatMap((folder) =>
    listFolder(folder).flatMap(({ name }) => (/^opencode(-[\w.-]+)?\.db$/.test(name) ? join(folder, name) : [])),
  );
  return [...new Set([...named, ...usual].map(followLinks))].filter((path) =>
    fs.statSync(path, { throwIfNoEntry: false })?.isFile(),
  );
}

/** A session that is in a database is read from there. */
function find(places: Places, conversationId?: string): { sources: AnySession[]; leftOut: LeftOut[] } {
  const leftOut: LeftOut[] = [];
  const found: AnySession[] = databases(places).flatMap((path) => {
    try {
      return sessionsInDatabase(path, conversationId);
    } catch (error) {
      leftOut.push({ path, cause: `could not be read: ${errorMessage(error)}` });
      return [];
    }
  });
  const isLocated = conversationId !== undefined && found.length + leftOut.length > 0;
  const stored = isLocated
    ? []
    : dataFolders(places).flatMap((folder) => sessionsInStorage(join(folder, "storage"), conversationId));
  const byId = new Map([...stored, ...found].map((session) => [session.id, session]));
  return { sources: [...byId.values()].sort((a, b) => a.createdAt - b.createdAt), leftOut };
}
