import type { AuthEnv } from "./auth/registry.ts";
import type { StoreEnv } from "./store/open.ts";
import type { NoteObject } from "./turn/note-object.ts";
import type { TurnObject } from "./turn/turn-object.ts";

/** All that wrangler.toml binds, with the settings. Each lower folder names only the part that it uses. */
export type Env = StoreEnv &
  AuthEnv & { TURNS: DurableObjectNamespace<TurnObject>; NOTES: DurableObjectNamespace<NoteObject> };
