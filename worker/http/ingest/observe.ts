// What the operator learns of each event that is sent. Names are reported, masked and clipped; values never are.
import type { Context, Next } from "hono";
import type { Acknowledgement } from "../../../schema/api/outcomes.ts";
import type { Identity } from "../../../schema/api/token.ts";
import type { Event } from "../../../schema/event.ts";
import { headCharacters } from "../../../schema/measure.ts";
import type { Recognized } from "../../../schema/normalize.ts";
import { Problem } from "../../../schema/problem.ts";
import { isOffboarded } from "../../auth/identify.ts";
import type { Details } from "../../core/details/schema.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { digest } from "../../core/text/digest.ts";
import type { Claim } from "../../health/laptops.ts";
import { LOCKOUT_CODES } from "../../health/rejection-state.ts";
import type { WithCaptureTime } from "../../health/report-kinds.ts";
import { reportLockout, reportName, reportRejection, reportSender, reportTranscript } from "../../health/reports.ts";
import { configurationOf } from "../../settings.ts";
import type { AppEnv } from "../guard.ts";
import { type Clock, readClock, readName, readSender, readTime } from "./headers.ts";

/** How far an event got. Each is unset if it was refused before that. */
export type Progress = {
  capturedAt?: number;
  recognized?: Recognized;
  event?: Event;
  details?: Details;
  acknowledgement?: Acknowledgement;
};

/**
 * `clock` is read as the request begins, so that a slow upload is not taken for a wrong clock. Only the route for a
 * single event sets `progress`.
 */
export type Observed = { clock: Clock; progress?: Progress };

export type IngestContext = Context<AppEnv & { Variables: Observed }>;

const NAME_CHARACTERS = 80;
const MOST_NAMES = 40;
/** Of the digest in a `Claim`: too many to guess, and too few to recover the token from. */
const PROOF_CHARACTERS = 8;
const EXPIRED = {
  code: "expired",
  message:
    "It was captured before the retention's limit, and is not kept. If it is recent, check the laptop's clock and upgrade its hook.",
};

/** Reports a single event, or a request that is refused whole. A batch reports its events itself. */
export async function observe(c: IngestContext, next: Next): Promise<void> {
  c.set("clock", readClock(c.req.header("turnlog-sent-at"), Date.now()));
  await next();
  if (c.var.progress || c.error) reportEvent(c, c.var.progress ?? {}, c.error);
}

export function reportEvent(c: IngestContext, progress: Progress, error?: unknown): void {
  const problem = error instanceof Problem ? error : undefined;
  if (problem?.code !== "not_configured") c.executionCtx.waitUntil(Promise.all(reportsOn(c, progress, problem)));
}

function* reportsOn(c: IngestContext, progress: Progress, problem: Problem | undefined): Iterable<Promise<void>> {
  const { env } = c;
  const { headers } = c.req.raw;
  const identity: Identity | undefined = c.get("identity");
  const { recognized, event, details, acknowledgement } = progress;
  const capturedAt = progress.capturedAt ?? c.var.clock(readTime(c.req.header("turnlog-captured-at")));
  const { redactor } = configurationOf(env);
  const safe = (name: string): string =>
    headCharacters(redactor.text(headCharacters(name, 4096)).value, NAME_CHARACTERS);
  const agent = recognized?.agent.name ?? null;
  // Without a token that may send, nothing that the request says about itself is believed.
  const isTrusted = identity?.can.includes("send");
  const sender = readSender(headers.get("turnlog-sender") ?? undefined);
  const authorization = headers.get("authorization");
  /** Whose event it is: the token's user, else a name that it gives. An offboarded one comes first. */
  const whose = (): { user: string | null } & WithCaptureTime => {
    if (identity?.user || !isTrusted) return { user: identity?.user ?? null, captured_at: capturedAt };
    const claimed = [
      recognized?.fields.text(recognized.agent.aliases.user ?? []),
      readName(headers.get("turnlog-user") ?? undefined),
    ];
    const names = claimed.flatMap((name) => (name ? sanitizeUser(headCharacters(name, 4096), redactor) : []));
    const leaver = names.find(isOffboarded);
    return leaver
      ? { user: leaver, captured_at: "after_leaving" }
      : { user: names[0] ?? null, captured_at: capturedAt };
  };

  const claim = sender && authorization ? claimOf(safe(sender.id), authorization) : null;
  if (sender && claim) {
    const { id, proof } = claim;
    const cause = problem && LOCKOUT_CODES.includes(problem.code) ? problem.message : null;
    // The header's backlog does not count this request's events. If they are refused for the token, they stay on the
    // laptop too.
    const backlog = sender.backlog === null ? null : sender.backlog + (cause === null ? 0 : sender.batch);
    if (identity && isTrusted) {
      const described = {
        machine: sender.machine && safe(sender.machine),
        version: sender.version && safe(sender.version),
      };
      const token = { token_name: identity.name, token_id: identity.id, proof };
      yield reportSender(env, { id, ...described, ...token, ...whose(), backlog }, cause);
    } else if (cause) yield reportLockout(env, { id, proof, backlog, cause });
  }
  const refusal = problem ?? (acknowledgement?.cause === "expired" ? EXPIRED : null);
  if (refusal) {
    yield reportRejection(env, {
      code: refusal.code,
      detail: refusal.message,
      agent,
      event: recognized?.eventName ? safe(recognized.eventName) : null,
      fields: Object.keys(recognized?.payload ?? {})
        .slice(0, MOST_NAMES)
        .map(safe),
      token_name: identity?.name ?? null,
      ...whose(),
      sender_id: isTrusted && sender ? safe(sender.id) : null,
      ...(claim && !isTrusted && { claim }),
      ...(refusal.code === "unauthorized" && authorization === null && { is_stray: true }),
    });
  } else if (details?.problem) {
    const { cause, agent_version } = details.problem;
    yield reportTranscript(env, { agent: details.agent, agent_version: agent_version && safe(agent_version), cause });
  } else if (agent && event?.kind === "ignored" && event.cause === "unhandled_event") {
    yield reportName(env, "ignored_event", agent, safe(recognized?.eventName ?? ""));
  } else if (agent && event?.kind === "turn") {
    const unknown = Object.keys(event.extra).filter((name) => !recognized?.agent.knownExtras?.includes(name));
    for (const name of unknown.slice(0, MOST_NAMES)) yield reportName(env, "extra_field", agent, safe(name));
  }
}

function claimOf(id: string, authorization: string): Claim {
  return { id, proof: digest(`${id} ${authorization}`).slice(0, PROOF_CHARACTERS) };
}
