// Posts turns to `POST /v1/backfill`. A request can be repeated, since the server only fills what it lacks.

import { senderHeaders } from "../../../hook/send/connection.ts";
import { describeRefusedToken } from "../../../hook/send/verdict.ts";
import type { Config } from "../../../hook/system/config.ts";
import { parseServerUrl } from "../../../hook/system/http/server-url.ts";
import type { BackfillResult } from "../../../schema/api/outcomes.ts";
import { LIMITS } from "../../../schema/limits.ts";
import type { TurnDetails } from "../../../schema/turn-details.ts";
import { type BatchItem, inBatches, sendBatches } from "../../common/batches.ts";
import { ApiFailure, ServerApi } from "../../common/server-api.ts";

export const OUTCOMES = ["new", "filled", "known", "erased", "expired", "left_out", "refused"] as const;

/** One turn that is too heavy must not hold up the rest. After this many in a row, the fault is hardly the turns'. */
const HEAVY_TURNS_IN_A_ROW = 10;

/** Yields the server's counts for each batch. */
export async function* upload(
  config: Config,
  turns: AsyncIterable<TurnDetails>,
  log: (text: string) => void,
): AsyncGenerator<BackfillResult> {
  const uploader = new Uploader(config, log);
  const batches = readAhead(inBatches(asItems(turns), LIMITS.bodyBytes - bodyOf([]).length));
  const send = (batch: BatchItem[]): Promise<BackfillResult> => uploader.send(batch);
  for await (const { result } of sendBatches(batches, { noun: "turn", send, log })) yield result;
}

export function noOutcomes(): BackfillResult {
  return { new: 0, filled: 0, known: 0, erased: 0, expired: 0, left_out: 0, refused: 0, refusal: null };
}

async function* asItems(turns: AsyncIterable<TurnDetails>): AsyncGenerator<BatchItem> {
  for await (const turn of turns) yield { text: JSON.stringify(turn), group: `${turn.agent} ${turn.conversation_id}` };
}

/** Makes the next item while the caller works on this one. */
async function* readAhead<Item>(items: AsyncIterator<Item>): AsyncGenerator<Item> {
  for (let step = await items.next(); !step.done; ) {
    const next = items.next();
    // A failure is thrown below, once it is awaited.
    next.catch(() => {});
    yield step.value;
    step = await next;
  }
}

function bodyOf(batch: readonly BatchItem[]): string {
  return `{"turns":[${batch.map(({ text }) => text).join(",")}]}`;
}

class Uploader {
  readonly #config: Config;
  readonly #api: ServerApi;
  #heavyTurns = 0;

  constructor(config: Config, log: (text: string) => void) {
    this.#config = config;
    this.#api = new ServerApi({ ...config, url: parseServerUrl(config.url) }, log);
  }

  async send(batch: readonly BatchItem[]): Promise<BackfillResult> {
    try {
      const answer = await this.#api.send({
        method: "POST",
        path: "/v1/backfill",
        headers: () => senderHeaders(this.#config, 0),
        body: Buffer.from(bodyOf(batch)),
        canShrink: batch.length > 1,
      });
      this.#heavyTurns = 0;
      return this.#api.readWith<BackfillResult>(answer, "filled");
    } catch (error) {
      if (!(error instanceof ApiFailure)) throw error;
      if (error.isTooHeavy && ++this.#heavyTurns < HEAVY_TURNS_IN_A_ROW) {
        return { ...noOutcomes(), refused: 1, refusal: error.message };
      }
      if (error.code === "unauthorized" || error.code === "forbidden") {
        throw new Error(describeRefusedToken(error.status, error.code));
      }
      throw error;
    }
  }
}
