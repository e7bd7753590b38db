import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { type BackfillResult, backfillResultSchema } from "../../../schema/api/outcomes.ts";
import { decode } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { readDetails } from "../../core/details/schema.ts";
import { turnOfDetails } from "../../core/details/turn.ts";
import { hasText } from "../../core/merge/turn.ts";
import { sanitizeTurn } from "../../core/sanitize.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import type { TurnWrite } from "../../store/store.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { clockOffset, readClock, readName } from "./headers.ts";
import { refuseOffboarded } from "./take.ts";

const COUNTED_AS = {
  created: "new",
  updated: "filled",
  unchanged: "known",
  erased: "erased",
  expired: "expired",
  left_out: "left_out",
  foreign: "refused",
} as const;

const FOREIGN = "The turn is another user's, as in a transcript that was copied from them.";

const backfill = createRoute({
  ...needs("send", LIMITS.bodyBytes),
  method: "post",
  path: "/v1/backfill",
  summary: "Send turns from the agents' transcripts",
  description:
    `It takes up to ${LIMITS.importLines} turns, as \`turnlog backfill\` sends them, and the headers of an event. ` +
    "They fill what the store lacks, and are not forwarded.",
  request: { query: z.strictObject({}), body: { content: { "application/json": { schema: { type: "object" } } } } },
  responses: { 200: json("What became of the turns", backfillResultSchema), ...PROBLEMS },
});

export const backfillRoutes = routes().openapi(backfill, async (c) => {
  const now = Date.now();
  const { turns: given } = decode(await c.req.raw.bytes()).payload;
  if (!Array.isArray(given)) throw new Problem("invalid_field", "turns must be a list.");
  if (given.length > LIMITS.importLines)
    throw new Problem("too_large", `A back-fill takes ${LIMITS.importLines} turns at a time.`);
  const sentAt = c.req.header("turnlog-sent-at");
  const sender = { at: now, tokenUser: c.var.identity.user, headerUser: readName(c.req.header("turnlog-user")) };
  const clockLeadMs = Math.max(0, -clockOffset(sentAt, now));

  const result: BackfillResult = {
    new: 0,
    filled: 0,
    known: 0,
    erased: 0,
    expired: 0,
    left_out: 0,
    refused: 0,
    refusal: null,
  };
  const writes = given.flatMap((payload): TurnWrite[] => {
    try {
      const details = readDetails(payload, configurationOf(c.env).masks.stamp);
      refuseOffboarded(c.env, sender, details.user_email);
      // The laptop's clock may have been right when the turn ran. So times are corrected only if they lie in the future.
      const isAhead = Math.max(details.transcript?.started_at ?? 0, details.transcript?.ended_at ?? 0) > now;
      const clock = readClock(isAhead && clockLeadMs > 0 ? sentAt : undefined, now);
      const turn = sanitizeTurn(turnOfDetails(details, { ...sender, clock }), configurationOf(c.env).redactor);
      if (!hasText(turn)) throw new Problem("missing_text", "The turn has no text, tokens or edits.");
      // For erasures, assume the earliest start: the turn may have no time, or one from a clock that was already ahead.
      const earliestStart = turn.reading?.is_undated ? 0 : (turn.started_at ?? 0) - (isAhead ? 0 : clockLeadMs);
      return [{ turn, source: "backfill", needsStored: details.fills_only, earliestStart }];
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      result.refused++;
      result.refusal ??= error.message;
      return [];
    }
  });

  for (const outcome of await (await openStore(c.env)).putTurns(writes)) {
    result[COUNTED_AS[outcome]]++;
    if (outcome === "foreign") result.refusal ??= FOREIGN;
  }
  return c.json(result, 200);
});
