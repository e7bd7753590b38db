import type { Decision, Interruption, Loop, Note } from "../../../schema/api/conversation.ts";
import { STOP_STATUSES } from "../../../schema/event.ts";
import { isStalled, type TurnProgress } from "../../../schema/stall.ts";
import { addCosts } from "../sums.ts";
import { isoTime } from "../text/time.ts";
import type { Run } from "./find.ts";

type Surroundings = { files: Map<string, string[]>; notes: Note[] };

export function describeLoop(run: Run, { files, notes }: Surroundings): Loop {
  const delegations = notes.filter((note) => note.type === "delegation");
  const decisions = notes.filter((note) => note.type === "decision");
  const endedAt = Math.max(...run.turns.map((turn) => turn.ended_at));
  const timed = delegations.map((delegation) => ({ ...delegation, at: Date.parse(delegation.at) }));
  const progress: TurnProgress[] = [];
  const turns = run.turns.map((turn, index): Loop["turns"][number] => {
    const previous = run.turns[index - 1];
    // A follow-up has no prompt, so its work lies between the previous turn's end and its own.
    const from = previous ? previous.ended_at + 1 : turn.started_at;
    const delegated = timed.filter(({ at }) => at >= from && at <= turn.ended_at);
    const edited = [
      ...new Set([...(files.get(turn.id) ?? []), ...delegated.flatMap((note) => note.modified_files)]),
    ].sort();
    const hasEdits = turn.files_edited > 0 || edited.length > 0;
    progress.push({ shape: turn.response_shape, hasEdits });
    return {
      exchange_id: turn.id,
      started_at: isoTime(turn.started_at),
      loop_count: turn.loop_count,
      input_tokens: turn.input_tokens,
      output_tokens: turn.output_tokens,
      cost_usd: turn.cost_usd,
      files_edited: edited,
      delegations: delegated.length,
      repeats_previous: !hasEdits && turn.response_shape !== null && turn.response_shape === previous?.response_shape,
      decisions: decisions.filter(({ exchange_id }) => exchange_id === turn.id),
    };
  });
  const sum = (name: "input_tokens" | "output_tokens" | "delegations"): number =>
    turns.reduce((total, turn) => total + turn[name], 0);
  // What came after the last stored turn, and before the next, is about a follow-up that left no exchange.
  const isAfterwards = ({ at, exchange_id }: Decision | Interruption): boolean =>
    Date.parse(at) >= endedAt &&
    Date.parse(at) < (run.followedAt ?? Number.POSITIVE_INFINITY) &&
    !run.turns.some(({ id }) => id === exchange_id);
  const interruptions = notes.filter((note) => note.type === "interruption").filter(isAfterwards);
  const cutOff = STOP_STATUSES.findLast((status) => interruptions.some((note) => note.status === status));
  turns.at(-1)?.decisions.push(...(cutOff ? decisions.filter(isAfterwards) : []));
  const isOpen = run.followedAt === null && turns.at(-1)?.decisions.some(({ action }) => action === "follow_up");
  return {
    exchange_ids: turns.map(({ exchange_id }) => exchange_id),
    iterations: turns.length,
    stalled: isStalled(progress),
    started_at: turns[0]?.started_at ?? isoTime(endedAt),
    ended_at: isoTime(endedAt),
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    cost_usd: addCosts(turns),
    files_edited: [...new Set(turns.flatMap((turn) => turn.files_edited))].sort(),
    delegations: sum("delegations"),
    ending: cutOff ?? (isOpen ? "open" : (run.turns.at(-1)?.stop_status ?? "completed")),
    ending_reason: turns.flatMap((turn) => turn.decisions).findLast(({ action }) => action === "end")?.reason ?? null,
    turns,
  };
}
