import { DurableObject } from "cloudflare:workers";
import type { Note } from "../../schema/api/conversation.ts";
import { SECOND } from "../core/text/time.ts";
import type { Env } from "../env.ts";
import { logFailure } from "../log.ts";
import { writeNotes } from "../store/notes.ts";
import { backoffMs, withDeadline } from "../timing.ts";

/** Keeps one delegation or loop decision that the store could not take, until it can. */
export class NoteObject extends DurableObject<Env> {
  async hold(note: Note): Promise<"recorded" | "duplicate"> {
    const { storage } = this.ctx;
    const known = storage.kv.get<Note>("note");
    const at = known && known.at < note.at ? known.at : note.at;
    storage.kv.put("note", { ...note, at, user: known?.user ?? note.user });
    await storage.setAlarm(Date.now() + SECOND);
    return known ? "duplicate" : "recorded";
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    const note = storage.kv.get<Note>("note");
    try {
      await withDeadline(writeNotes(this.env.DB, note ? [note] : []), 20 * SECOND);
      // A repeat with an earlier time may have come during the write. It has set the alarm again.
      if (JSON.stringify(storage.kv.get("note")) === JSON.stringify(note)) await storage.deleteAll();
    } catch (error) {
      logFailure("storing a note", error);
      const failures = (storage.kv.get<number>("store_failures") ?? 0) + 1;
      storage.kv.put("store_failures", failures);
      await storage.setAlarm(Date.now() + backoffMs(failures, SECOND));
    }
  }
}
