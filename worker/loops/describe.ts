import type { Decision, Delegation, Loop } from "../../schema/api/conversation.ts";
import { isStalled } from "../../schema/stall.ts";
import type { TurnOutline } from "../store/conversations.ts";
import { isoTime } from "../text/time.ts";
import type { Run } from "./find.ts";

type Surroundings = { files: Map<string, string[]>; delegations: Delegation[]; decisions: Decision[] };

export function describeLoop(run: Run, { files, delegations, decisions }: Surroundings): Loop {
  const endedAt = Math.max(...run.turns.map((turn) => turn.ended_at));
  const delegationTimes = delegations.map(({ at }) => Date.parse(at));
  const turns = run.turns.map((turn, index): Loop["turns"][number] => {
    const previous = run.turns[index - 1];
    // A follow-up has no prompt, so its work lies between the previous turn's end and its own.
    const from = previous ? previous.ended_at + 1 : turn.started_at;
    return {
      exchange_id: turn.id,
      started_at: isoTime(turn.started_at),
      loop_count: turn.loop_count,
      input_tokens: turn.input_tokens,
      output_tokens: turn.output_tokens,
      files_edited: files.get(turn.id) ?? [],
      delegations: delegationTimes.filter((at) => at >= from && at <= turn.ended_at).length,
      repeats_previous: repeats(turn, previous),
      decisions: decisions.filter(({ exchange_id }) => exchange_id === turn.id),
    };
  });
  const sum = (name: "input_tokens" | "output_tokens" | "delegations"): number =>
    turns.reduce((total, turn) => total + turn[name], 0);
  const lastDecisions = turns.at(-1)?.decisions ?? [];
  const isOpen = run.followedAt === null && lastDecisions.some(({ action }) => action === "follow_up");
  return {
    exchange_ids: turns.map(({ exchange_id }) => exchange_id),
    iterations: turns.length,
    stalled: isStalled(run.turns.map((turn) => ({ shape: turn.response_shape, hasEdits: turn.files_edited > 0 }))),
    started_at: turns[0]?.started_at ?? isoTime(endedAt),
    ended_at: isoTime(endedAt),
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    files_edited: [...new Set(turns.flatMap((turn) => turn.files_edited))].sort(),
    delegations: sum("delegations"),
    ending: isOpen ? "open" : (run.turns.at(-1)?.stop_status ?? "completed"),
    ending_reason: turns.flatMap((turn) => turn.decisions).findLast(({ action }) => action === "end")?.reason ?? null,
    turns,
  };
}

function repeats(turn: TurnOutline, previous: TurnOutline | undefined): boolean {
  return turn.files_edited === 0 && turn.response_shape !== null && turn.response_shape === previous?.response_shape;
}
