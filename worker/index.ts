import { warmUpIngest } from "./ingest/warm-up.ts";

export { Registry } from "./access/registry.ts";
export { app as default } from "./app.ts";
export { Housekeeper } from "./retention/housekeeper.ts";
export { NoteObject } from "./turn/note-object.ts";
export { TurnObject } from "./turn/turn-object.ts";

warmUpIngest();
