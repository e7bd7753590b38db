import { decode } from "../../../schema/decode.ts";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { readSettings } from "../../../schema/settings.ts";
import { turnOfEvent } from "../../core/merge/event-turn.ts";
import { Redactor } from "../../core/redact/redactor.ts";
import { sanitizeTurn } from "../../core/sanitize.ts";
import { readClock, readTime } from "./headers.ts";

/**
 * Compiles what an event needs while the isolate starts, which has its own CPU allowance. One developer's events
 * often meet a new isolate, and would otherwise pay for that out of the free plan's 10 ms.
 */
export function warmUpIngest(): void {
  const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "for-the-warm-up-and-nothing-else" }));
  const at = readClock(undefined, 0)(readTime("2026-01-01T00:00:00Z"));
  // A pattern is compiled on its second use, and apart for Latin-1 and for wider text.
  for (const text of ["key = a", "key = a", "key = —", "key = —"]) {
    const sample = { event: "response", gen_id: text, text, model: text, cwd: "/a", user_email: "a", mode: text };
    const event = normalize(recognize(decode(new TextEncoder().encode(JSON.stringify(sample))).payload));
    if (event.kind === "turn")
      sanitizeTurn(turnOfEvent(event, { at, tokenUser: null, headerUser: null, warnings: [] }), redactor);
  }
}
