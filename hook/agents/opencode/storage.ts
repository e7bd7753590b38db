// Version 1.1 kept the same objects in files, which later versions may not have imported:
// storage/session/PROJECT/SESSION.json, storage/message/SESSION/MESSAGE.json and storage/part/MESSAGE/PART.json.

import fs from "node:fs";
import { join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import { listFolder } from "../../system/disk/files.ts";
import { readHead } from "../kit/open-file.ts";
import { asLabel, asObject, asText, parseJson } from "../kit/values.ts";
import { timeOf } from "./messages.ts";
import type { Messages, Session } from "./reader.ts";

export type StoredSession = Session & { storage: string };

const OBJECT_BYTES = 64 * 1024 * 1024;
const DEEPEST_SUBAGENT = 20;

export function sessionsInStorage(storage: string, conversationId?: string): StoredSession[] {
  const projects = listFolder(join(storage, "session")).filter((entry) => entry.isDirectory());
  const all = projects.flatMap(({ name }) => objectsIn(join(storage, "session", name)));
  const parents = new Map(all.map(({ id, parentID }) => [id, asText(parentID)]));
  const rootOf = (id: string, depth = 0): string => {
    const parent = parents.get(id) ?? "";
    return parents.has(parent) && depth < DEEPEST_SUBAGENT ? rootOf(parent, depth + 1) : id;
  };
  return all.flatMap((session): StoredSession[] => {
    const { id } = session;
    const [root, name] = [rootOf(id), join(storage, "message", id)];
    if (root !== (conversationId ?? root)) return [];
    const files = namesIn(name).flatMap((file) => fs.lstatSync(join(name, file), { throwIfNoEntry: false }) ?? []);
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    const modifiedAt = files.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), 0);
    const about = { directory: asText(session.directory), version: asLabel(session.version) };
    const state = { stamp: `${bytes} ${modifiedAt}`, bytes, modifiedAt, createdAt: timeOf(session, "created") ?? 0 };
    return files.length > 0
      ? [{ name, storage, id, conversationId: root, isSubagent: id !== root, ...about, ...state }]
      : [];
  });
}

export function storedMessages({ name, storage }: StoredSession, from: number): Messages {
  const created = (message: JsonObject): number => timeOf(message, "created") ?? 0;
  const list = objectsIn(name).filter((message) => created(message) >= from);
  return { list: list.sort((a, b) => created(a) - created(b)), partsOf: (id) => objectsIn(join(storage, "part", id)) };
}

/** Each with its file's name for its id, since that goes into a path. */
function objectsIn(folder: string): (JsonObject & { id: string })[] {
  return namesIn(folder).map((name) => ({
    ...asObject(parseJson(readHead(join(folder, name), OBJECT_BYTES))),
    id: name.slice(0, -".json".length),
  }));
}

function namesIn(folder: string): string[] {
  return listFolder(folder)
    .flatMap((entry) => (entry.isFile() && /^\w[\w-]*\.json$/.test(entry.name) ? entry.name : []))
    .sort();
}
