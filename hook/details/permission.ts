// Which turns of a transcript live capture may send. A file also holds turns that were excluded, paused or made before
// the install. Whatever is held back in doubt is left to a back-fill.
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import type { ExcludedTurns } from "../spool/excluded-turns.ts";
import type { Home } from "../system/home.ts";
import { wasPaused } from "../system/pauses.ts";
import type { TurnExclusion } from "./build.ts";
import type { Conversation, KnownTurn } from "./conversation.ts";
import type { HookEvent } from "./hook-event.ts";

export type Restrictions = { home: Home; exclusion: TurnExclusion; excludedTurns: ExcludedTurns };

/** For one event, and the turns that it leads to. */
export class Permission {
  readonly #restrictions: Restrictions;
  readonly #event: HookEvent;
  readonly #conversation: Conversation;
  readonly #since: number;

  /** `since` is when the agent was set up. */
  constructor(restrictions: Restrictions, event: HookEvent, conversation: Conversation, since: number) {
    this.#restrictions = restrictions;
    this.#event = event;
    this.#conversation = conversation;
    this.#since = since;
  }

  /** Judges a turn by its hooks, and by its transcript if that was read. */
  allowsTurn(known: KnownTurn, turn: TranscriptTurn | null): boolean {
    known.isExcluded ||= turn !== null && this.isExcluded(turn);
    return !this.#isWithheld(known) && !(known.isSubagent && this.#isOfWithheldParent(known));
  }

  /**
   * A subagent's task comes from its parent, so it goes only with a parent that may go. That is the turn during which
   * it began. If a hook named the subagent, it is enough that no other turn, which an exclusion would
   * hide, began in between.
   */
  allowsSubagent(turn: TranscriptTurn, from: number, to: number, isNamed: boolean): boolean {
    const parent = this.#parentAt(from);
    if (!parent || (from > parent.to && (!isNamed || this.#hasExclusions()))) return false;
    return !this.#isWithheld(parent) && !this.isExcluded(turn) && !wasPaused(this.#restrictions.home, parent.from, to);
  }

  isExcluded(turn: TranscriptTurn): boolean {
    return this.#restrictions.exclusion(turn, this.#event.roots) !== null;
  }

  #isWithheld({ id, from, to, hooks, isExcluded }: KnownTurn): boolean {
    const { home, excludedTurns } = this.#restrictions;
    if (isExcluded || excludedTurns.has(this.#event.agent, id) || wasPaused(home, from, to)) return true;
    if ((hooks ? to : from) < this.#since) return true;
    // Without its prompt's hook, nothing shows that this is not the turn that was excluded.
    return !hooks?.hasPrompt && this.#hasExclusions();
  }

  #hasExclusions(): boolean {
    const { agent, conversationId } = this.#event;
    return conversationId !== null && this.#restrictions.excludedTurns.hasConversation(agent, conversationId);
  }

  /** For a subagent with hooks of its own. If its parent's prompt was paused, an earlier turn or none is found. */
  #isOfWithheldParent({ from, to }: KnownTurn): boolean {
    const parent = this.#parentAt(from);
    return (parent && this.#isWithheld(parent)) || wasPaused(this.#restrictions.home, parent?.from ?? this.#since, to);
  }

  #parentAt(time: number): KnownTurn | undefined {
    const begun = this.#conversation.turns.filter(({ from, isSubagent }) => !isSubagent && from <= time);
    return begun.sort((a, b) => a.from - b.from).at(-1);
  }
}
