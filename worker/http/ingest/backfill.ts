import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { tableOf } from "../../../schema/agents/index.ts";
import { type BackfillResult, backfillResultSchema } from "../../../schema/api/outcomes.ts";
import { decode } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { erasureCheckOf, matchTurns, type ReadTurn } from "../../core/details/match.ts";
import { readDetails } from "../../core/details/schema.ts";
import { turnOfDetails } from "../../core/details/turn.ts";
import { isErased } from "../../core/erasures.ts";
import { hasText, type Turn } from "../../core/merge/turn.ts";
import { sanitizeTurn } from "../../core/sanitize.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import type { Cursor, Store } from "../../store/store.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { readClock, readUser } from "./headers.ts";
import { refuseOffboarded } from "./take.ts";

const COUNTED_AS = {
  created: "new",
  updated: "filled",
  unchanged: "known",
  erased: "erased",
  expired: "expired",
  foreign: "refused",
} as const;

const FOREIGN = "Another user's token has written to this turn.";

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
  const envelope = {
    at: now,
    tokenUser: c.var.identity.user,
    headerUser: readUser(c.req.header("turnlog-user")),
    clock: readClock(c.req.header("turnlog-sent-at"), now),
  };

  const result: BackfillResult = { new: 0, filled: 0, known: 0, erased: 0, expired: 0, refused: 0, refusal: null };
  const read = given.flatMap((payload): ReadTurn[] => {
    try {
      const details = readDetails(payload);
      refuseOffboarded(c.env, envelope, details.user_email);
      const turn = sanitizeTurn(turnOfDetails(details, envelope), configurationOf(c.env).redactor);
      if (hasText(turn)) return [{ turn, endedAt: details.transcript?.ended_at ?? null }];
      throw new Problem("missing_text", "The turn has no prompt, response or tokens.");
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      result.refused++;
      result.refusal ??= error.message;
      return [];
    }
  });

  const store = await openStore(c.env);
  const conversations = Map.groupBy(read, ({ turn }) =>
    JSON.stringify([turn.agent, turn.facts.conversation_id?.value]),
  );
  const turns: Turn[] = [];
  for (const conversation of conversations.values()) turns.push(...(await underStoredIds(store, conversation)));
  result.erased += read.length - turns.length;
  for (const outcome of await store.putTurns(turns.map((turn) => ({ turn, ifForeign: "refuse" })))) {
    result[COUNTED_AS[outcome]]++;
    if (outcome === "foreign") result.refusal ??= FOREIGN;
  }
  return c.json(result, 200);
});

/** One conversation's turns, each under the id of the exchange that hooks made of it, or left out if that was erased. */
async function underStoredIds(store: Store, read: ReadTurn[]): Promise<Turn[]> {
  const turns = read.map(({ turn }) => turn);
  const [first] = turns;
  const table = first && tableOf(first.agent);
  const conversation_id = first?.facts.conversation_id?.value;
  if (!first || !table?.transcriptMatch || !conversation_id) return turns;

  const stored: Turn[] = [];
  let after: Cursor | undefined;
  do {
    const page = await store.listExchanges(
      { agent: first.agent, conversation_id },
      { order: "asc", limit: LIMITS.pageItems, after },
    );
    stored.push(...page.found.map(({ turn }) => turn));
    after = page.next ?? undefined;
  } while (after);
  const ids = matchTurns(read, stored, table.transcriptMatch);
  const storedIds = new Set(stored.map(({ generation_id }) => generation_id));
  const placed = turns.map((turn, index) => ({ ...turn, generation_id: ids[index] ?? turn.generation_id }));
  const unmatched = placed.filter((turn) => !storedIds.has(turn.generation_id) && turn.origin !== "subagent");
  const checks = new Map(unmatched.map((turn) => [turn, erasureCheckOf(turn)]));
  const erasures =
    checks.size > 0 ? await store.readErasures([...checks.values()].flatMap(({ subjects }) => subjects)) : {};
  return placed.filter((turn) => {
    const check = checks.get(turn);
    return !check || !isErased(erasures, check.subjects, check.startedAt);
  });
}
