import type { StopStatus } from "../../../schema/event.ts";
import type { TurnOutline } from "./find.ts";
import type { Answer, FollowUpStop, LoopTurn, Spent } from "./parts.ts";

/** One turn of a loop, up to its stop. `status` is null for one that has not stopped. */
export type Iteration = Spent & {
  exchange_id: string;
  started_at: number;
  ended_at: number;
  status: StopStatus | null;
  answer: Answer | null;
  shape: string | null;
  files: string[];
  hasEdits: boolean;
};

type Stop = { at: number; answer: Answer | null };

const COPY_MS = 500;
const NOTHING_SPENT: Spent = { input_tokens: 0, output_tokens: 0, cost_usd: null, cost_source: null };

/**
 * An exchange's iterations. Hooks tell when each stopped and what it answered, and the transcript what it spent and
 * edited. Either may be missing or lag behind, so they are laid side by side from the first. `turn` is missing when a
 * loop is too large to be read whole.
 */
export function iterationsOf(
  outline: TurnOutline,
  turn: LoopTurn | undefined,
  followUps: readonly FollowUpStop[],
): Iteration[] {
  const { id: exchange_id, started_at, ended_at, input_tokens, output_tokens, cost_usd, cost_source } = outline;
  const read = turn?.iterations ?? [];
  if (followUps.length === 0 && read.length === 0) {
    const answer = turn?.answer ?? null;
    const shape = turn ? (answer?.shape ?? null) : outline.response_shape;
    const work = {
      files: turn?.files ?? [],
      hasEdits: outline.files_edited > 0,
      input_tokens,
      output_tokens,
      cost_usd,
      cost_source,
    };
    return [{ exchange_id, started_at, ended_at, status: outline.stop_status ?? "completed", answer, shape, ...work }];
  }

  const later = withoutCopies(
    followUps.map(({ at, answer }) => ({ at: Date.parse(at), answer })),
    read.length,
  );
  const stops = [firstStop(turn, later[0]), ...later];
  const count = Math.max(stops.length, read.length);
  let from = started_at;
  return Array.from({ length: count }, (_, index) => {
    const [stop, work] = [stops[index], read[index]];
    const { input_tokens, output_tokens, cost_usd, cost_source } = work ?? NOTHING_SPENT;
    const answer = stop?.answer ?? work?.answer ?? null;
    const files = work?.files ?? [];
    const times = { started_at: from, ended_at: Math.max(from, stop?.at ?? work?.ended_at ?? from) };
    from = times.ended_at;
    const status = index < count - 1 ? "completed" : (turn?.lastStatus ?? (stop ? "completed" : null));
    const spent = { input_tokens, output_tokens, cost_usd, cost_source };
    return {
      exchange_id,
      ...times,
      ...spent,
      status,
      answer,
      shape: answer?.shape ?? null,
      files,
      hasEdits: files.length > 0,
    };
  });
}

/** A first stop without an answer leaves no trace, and the turn's first response is then a follow-up's. */
function firstStop(turn: LoopTurn | undefined, second: Stop | undefined): Stop | undefined {
  if (turn?.answeredAt == null) return undefined;
  const { answeredAt: at, answer } = turn;
  const isSecond = second && (at > second.at || (at === second.at && answer?.shape === second.answer?.shape));
  return isSecond ? undefined : { at, answer };
}

/**
 * A hook that is registered twice reports each stop twice. Such pairs are joined only if the transcript's count of
 * stops agrees.
 */
function withoutCopies(followUps: Stop[], stopsRead: number): Stop[] {
  const single = followUps.filter(({ at, answer }, index) => {
    const previous = followUps[index - 1];
    return !previous || at - previous.at > COPY_MS || answer?.shape !== previous.answer?.shape;
  });
  return stopsRead > 0 && single.length + 1 >= stopsRead ? single : followUps;
}
