import { DurableObject } from "cloudflare:workers";
import type { Note } from "../../schema/api/conversation.ts";
import { SECOND } from "../../schema/time.ts";
import { backoffMs } from "../core/backoff.ts";
import { mergeNotes } from "../core/merge/merge.ts";
import { openStore, type StoreEnv } from "../store/open.ts";
import { keepAlarm } from "./keep-alarm.ts";
import { askedWaitMs } from "./store-wait.ts";

/** Keeps one delegation or loop decision that the store could not take, until it can. */
export class NoteObject extends DurableObject<StoreEnv> {
  async hold(note: Note): Promise<"recorded" | "duplicate"> {
    const { storage } = this.ctx;
    const known = storage.kv.get<Note>("note");
    storage.kv.put("note", known ? mergeNotes(known, note) : note);
    await storage.setAlarm(Date.now() + SECOND);
    return known ? "duplicate" : "recorded";
  }

  override alarm(): Promise<void> {
    return keepAlarm(this.ctx, "holding a note", () => this.#store());
  }

  async #store(): Promise<void> {
    const { storage } = this.ctx;
    const note = storage.kv.get<Note>("note");
    try {
      await (await openStore(this.env)).putNotes(note ? [note] : []);
      // A repeat with an earlier time may have come during the write. It has set the alarm again.
      if (JSON.stringify(storage.kv.get("note")) === JSON.stringify(note)) await storage.deleteAll();
    } catch (error) {
      const failures = (storage.kv.get<number>("store_failures") ?? 0) + 1;
      storage.kv.put("store_failures", failures);
      const waitMs = askedWaitMs("storing a note", error) ?? backoffMs(failures, SECOND, Math.random());
      await storage.setAlarm(Date.now() + waitMs);
    }
  }
}
