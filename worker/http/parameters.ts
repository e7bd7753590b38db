// Query parameters that several routes share. Each is read into the form that the store takes.
import * as z from "zod";
import { EXCHANGE_STATUSES } from "../../schema/api/exchange.ts";
import { LIMITS } from "../../schema/limits.ts";
import { DAY, HOUR, MINUTE, parseIsoTime } from "../core/text/time.ts";
import { decodeCursor } from "./cursor.ts";

const UNITS: Record<string, number> = { m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY };
const ONCE = "must be given once";

export const nameParameter = z.string(ONCE).trim().min(1, "must not be empty");

function timeParameter(end: "start" | "end"): z.ZodType<number, string> {
  return z.string(ONCE).transform((text, context) => {
    const [, amount, unit = ""] = /^(\d{1,6})([mhdw])$/.exec(text.trim()) ?? [];
    const time = amount ? Date.now() - Number(amount) * (UNITS[unit] ?? 0) : parseIsoTime(text);
    if (time === null) context.addIssue("must be an ISO date or time, such as 2026-04-11, or an age such as 24h or 7d");
    const isWholeDay = end === "end" && !amount && !text.includes(":");
    return Math.max(0, (time ?? 0) + (isWholeDay ? DAY - 1 : 0));
  });
}

export const timeRange = {
  since: timeParameter("start").optional().describe("An ISO date or time (UTC by default), or an age: `24h`, `7d`"),
  until: timeParameter("end").optional().describe("As `since`. It is included, and a date includes its whole day"),
};

export const limitParameter = z.coerce
  .number(`must be a whole number from 1 to ${LIMITS.pageItems}`)
  .int()
  .min(1)
  .max(LIMITS.pageItems);

export function cursorParameter<Position>(
  schema: z.ZodType<Position>,
): z.ZodType<Position | undefined, string | undefined> {
  return z
    .string(ONCE)
    .transform((text, context) => {
      // A script's first round often passes an empty one.
      const position = text === "" ? undefined : schema.safeParse(decodeCursor(text));
      if (position?.error) context.addIssue("must be the next_cursor of an earlier page of this list");
      return position?.data;
    })
    .optional()
    .describe("The `next_cursor` of the page before");
}

/** The first release's cursors are a number. */
export const exchangePosition = z.union([z.tuple([z.int().min(0), z.int().min(0)]), z.int().min(0)]);

export const dimensionFilters = {
  user: nameParameter.optional().describe("Whatever its case"),
  agent: nameParameter.optional(),
  project: nameParameter.optional(),
  model: nameParameter.optional(),
};

export const exchangeFilters = z.strictObject({
  q: z
    .string(ONCE)
    .optional()
    .describe('Words, "phrases" and prefixes* that must all be in the prompt or the response'),
  status: z
    .enum([...EXCHANGE_STATUSES, "all"])
    .optional()
    .describe("By default `complete`, but `all` with `q` and in an export"),
  generation_id: nameParameter.optional(),
  conversation_id: nameParameter.optional(),
  ...dimensionFilters,
  ...timeRange,
  order: z.enum(["desc", "asc"]).optional().describe("By `started_at`: `desc` by default, but `asc` in an export"),
});
export type ExchangeParameters = z.infer<typeof exchangeFilters>;
