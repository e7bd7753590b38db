// Posts turns to `POST /v1/backfill`. A request can be repeated, since the server only fills what it lacks.
import { setTimeout as sleep } from "node:timers/promises";
import type { BackfillResult } from "../../schema/api/outcomes.ts";
import { LIMITS } from "../../schema/limits.ts";
import type { TurnDetails } from "../../schema/turn-details.ts";
import { VERSION } from "../../schema/version.ts";
import type { Config } from "../config.ts";
import { errorMessage } from "../disk/files.ts";
import { type Answer, cloudflareLimitOf, jsonOf } from "../http/answer.ts";
import { HttpClient } from "../http/client.ts";
import { parseServerUrl } from "../send/server-url.ts";
import { failureOf } from "../send/verdict.ts";
import { oneLine } from "../wording.ts";
import { type BatchItem, inBatches, sendBatches } from "./batches.ts";

export const OUTCOMES = ["new", "filled", "known", "erased", "expired", "refused"] as const;

/** Long enough for the largest batch on a slow uplink. */
const TIMEOUT_MS = 5 * 60_000;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 5 * 60_000;
const MOST_FAILURES = 6;
/** A limit that is met inside a Durable Object, or by a proxy that hangs up, shows only as repeated failures. */
const FAILURES_BEFORE_SHRINKING = 3;
/** One turn that is too heavy must not hold up the rest. After this many in a row, the fault is hardly the turns'. */
const HEAVY_TURNS_IN_A_ROW = 10;

class TooHeavy extends Error {}

/** Yields the server's counts for each batch. */
export async function* upload(
  config: Config,
  turns: AsyncIterable<TurnDetails>,
  log: (text: string) => void,
): AsyncGenerator<BackfillResult> {
  const uploader = new Uploader(config, log);
  const batches = readAhead(inBatches(asItems(turns), LIMITS.bodyBytes - bodyOf([]).length));
  const send = (batch: BatchItem[]): Promise<BackfillResult> => uploader.send(batch);
  try {
    for await (const { result } of sendBatches(batches, { noun: "turn", send, tooHeavy: TooHeavy, log })) yield result;
  } finally {
    uploader.close();
  }
}

export function noOutcomes(): BackfillResult {
  return { new: 0, filled: 0, known: 0, erased: 0, expired: 0, refused: 0, refusal: null };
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
  readonly #client: HttpClient;
  readonly #log: (text: string) => void;
  #heavyTurns = 0;

  constructor(config: Config, log: (text: string) => void) {
    this.#config = config;
    this.#client = new HttpClient(parseServerUrl(config.url), config.token, config.network);
    this.#log = log;
  }

  async send(batch: readonly BatchItem[]): Promise<BackfillResult> {
    const body = Buffer.from(bodyOf(batch));
    for (let failures = 1; ; failures++) {
      const answer = await this.#post(body).catch((error) => oneLine(errorMessage(error)));
      const result = typeof answer === "string" ? null : resultOf(answer);
      if (result) {
        this.#heavyTurns = 0;
        return result;
      }
      const { cause, kind, retryAfterMs } = this.#judge(answer);
      const mayBeHeavy = kind === "heavy" || (kind === "passing" && failures >= FAILURES_BEFORE_SHRINKING);
      if (mayBeHeavy && batch.length > 1) throw new TooHeavy(cause);
      if (kind === "heavy" && ++this.#heavyTurns < HEAVY_TURNS_IN_A_ROW) {
        return { ...noOutcomes(), refused: 1, refusal: cause };
      }
      const delayMs = retryAfterMs ?? FIRST_DELAY_MS * 2 ** (failures - 1);
      const isHopeless = kind === "lasting" || kind === "heavy" || failures >= MOST_FAILURES;
      if (isHopeless || delayMs > LONGEST_DELAY_MS) throw new Error(cause);
      this.#log(`${cause} Trying again in ${Math.ceil(delayMs / 1000)} s.`);
      await sleep(delayMs);
    }
  }

  close(): void {
    this.#client.close();
  }

  #post(body: Buffer): Promise<Answer> {
    const { sender_id, user } = this.#config;
    const headers = {
      "content-type": "application/json",
      "turnlog-sent-at": new Date().toISOString(),
      "turnlog-sender": `id=${sender_id}; version=${VERSION}; backlog=0`,
      ...(user && { "turnlog-user": user.replace(/[^ -$&-~]+/g, encodeURIComponent) }),
    };
    return this.#client.request({ method: "POST", path: "/v1/backfill", headers, body, timeoutMs: TIMEOUT_MS });
  }

  /** `answer` is an error's message when there was none. */
  #judge(answer: Answer | string): Trouble {
    const { url } = this.#config;
    if (typeof answer === "string") {
      return { kind: "passing", cause: `${url} did not answer${this.#client.route} (${answer}).`, retryAfterMs: null };
    }
    const { status } = answer;
    const { cause, retryAfterMs } = failureOf(answer, Date.now());
    const limit = cloudflareLimitOf(answer);
    const trouble = (kind: Trouble["kind"], text = cause): Trouble => ({ kind, cause: text, retryAfterMs });
    if (status === 404 && jsonOf(answer).code === "not_found") {
      return trouble("lasting", `The server at ${url} is too old for a back-fill. It must be upgraded first.`);
    }
    if (status === 413) return trouble("heavy", "The request was refused as too large (413).");
    if (limit) return trouble(limit === 1102 ? "heavy" : "lasting");
    if (status === 429) return trouble("rate");
    return trouble(
      status === 408 || (status >= 500 && jsonOf(answer).code !== "not_configured") ? "passing" : "lasting",
    );
  }
}

type Trouble = { kind: "heavy" | "rate" | "passing" | "lasting"; cause: string; retryAfterMs: number | null };

/** A sign-in page answers 200 too. */
function resultOf(answer: Answer): BackfillResult | null {
  const result = jsonOf(answer);
  const isResult = answer.status < 300 && OUTCOMES.every((outcome) => Number.isInteger(result[outcome]));
  return isResult ? (result as BackfillResult) : null;
}
