// The turns of a history that records neither their ends nor a stop hook's follow-ups. A turn lasts until the next one
// opens, and a model call after its answer shows that it was sent back to work.
import type { TranscriptUsage } from "../../../schema/model-usage.ts";
import type { HistoryTurn } from "../history.ts";
import { type CallFacts, TurnBuilder, type TurnFacts } from "./turn-builder.ts";

export class TurnSequence {
  readonly #turns: HistoryTurn[];
  #current: TurnBuilder | null = null;
  #housekeeping: TurnBuilder | null = null;
  #isSteered = false;

  /** Each turn is added to `turns` when it closes. */
  constructor(turns: HistoryTurn[]) {
    this.#turns = turns;
  }

  get current(): TurnBuilder | null {
    return this.#current;
  }

  /** A turn that has not stopped by now was interrupted. */
  open(facts: TurnFacts, time: number | null): TurnBuilder {
    if (this.#current?.status === null) this.#current.stop("aborted");
    this.close(true);
    this.#current = new TurnBuilder(facts, time);
    return this.#current;
  }

  /** A message that was typed in mid-turn. The model goes on after it, even if it had just answered. */
  steer(text: string): void {
    this.#current?.ask(text);
    this.#isSteered = true;
  }

  /** The turn that a model call belongs to. Where its prompt is lost, `facts` opens one without. */
  call(time: number | null, facts: () => TurnFacts): TurnBuilder {
    const turn = this.#current ?? this.open(facts(), time);
    if (turn.status === "completed" && !this.#isSteered) turn.sendBack();
    this.#isSteered = false;
    return turn.at(time);
  }

  /**
   * Counts a model call that belongs to no prompt, such as a compaction. All those between two prompts form one system
   * turn, which takes the first one's `facts`.
   */
  spendOutsideTurn(facts: TurnFacts, time: number | null, usage: TranscriptUsage, call: CallFacts): void {
    if (!usage.input_tokens && !usage.output_tokens) return;
    this.#housekeeping ??= new TurnBuilder({ ...facts, origin: "system", cursor: null }, time);
    this.#housekeeping.facts.model = call.model ?? this.#housekeeping.facts.model;
    this.#housekeeping.at(time).spend(null, usage, call);
  }

  close(isOver: boolean): void {
    if (this.#current) this.#turns.push(this.#current.build(isOver));
    if (this.#housekeeping) this.#turns.push(this.#housekeeping.build(true));
    [this.#current, this.#housekeeping, this.#isSteered] = [null, null, false];
  }
}
