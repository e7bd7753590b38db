// Query parameters that several routes share. Each is read into the form that the store takes.
import * as z from "zod";
import { EXCHANGE_STATUSES, ORIGINS } from "../../schema/api/exchange.ts";
import { GROUPINGS } from "../../schema/api/totals.ts";
import { LIMITS } from "../../schema/limits.ts";
import { DAY, parseDuration, parseIsoTime } from "../../schema/time.ts";
import { fromWall, UTC, zoneNamed } from "../core/text/zone.ts";
import { decodeCursor } from "./cursor.ts";

const MOST_PATHS = 100;
const ONCE = "must be given once";

export const nameParameter = z.string(ONCE).trim().min(1, "must not be empty");

/** A date such as 2026-04-11 is another instant in each zone, so it is resolved once `tz` has been read. */
export type ZonedTime = (zone: string) => number;

function timeParameter(end: "start" | "end"): z.ZodType<ZonedTime, string> {
  return z.string(ONCE).transform((given, context): ZonedTime => {
    const text = given.trim();
    const ageMs = parseDuration(text);
    const time = ageMs === null ? parseIsoTime(text) : Date.now() - ageMs;
    if (time === null) context.addIssue("must be an ISO date or time, such as 2026-04-11, or an age such as 24h or 7d");
    const hasOwnZone = ageMs !== null || /:\d\d(?:[.,]\d+)?(?:Z|[-+ ]\d\d(?::?\d\d)?)$/i.test(text);
    const isWholeDay = end === "end" && ageMs === null && !text.includes(":");
    const wall = (time ?? 0) + (isWholeDay ? DAY : 0);
    return (zone) => Math.max(0, (hasOwnZone ? wall : fromWall(wall, zone)) - Number(isWholeDay));
  });
}

const zoneParameter = z.string(ONCE).transform((name, context) => {
  // A query string turns the + of Etc/GMT+5 into a space.
  const zone = zoneNamed(name.trimEnd().replace(" ", "+"));
  if (zone === null) context.addIssue("must be an IANA time zone, such as America/Los_Angeles");
  return zone ?? UTC;
});

export const timeRange = {
  since: timeParameter("start")
    .optional()
    .describe("An ISO date or time, or an age: `90m` (minutes), `24h`, `7d`, `8w`, `3mo` (90 days), `1y`"),
  until: timeParameter("end").optional().describe("As `since`. It is included, and a date includes its whole day"),
  tz: zoneParameter.optional().describe("The IANA zone in which dates and days are read. UTC by default"),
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

export const exchangePosition = z.tuple([z.int().min(0), z.int().min(0)]);

export const dimensionFilters = {
  user: nameParameter.optional().describe("Whatever its case"),
  agent: nameParameter.toLowerCase().optional().describe("Whatever its case"),
  project: nameParameter.optional().describe("Whatever its case"),
  model: nameParameter.optional().describe("The exchange's own, or that of any of its calls"),
  branch: nameParameter.optional(),
  repo: nameParameter.optional().describe("A remote, however it is spelled"),
};

export const turnFilters = {
  origin: z.enum(ORIGINS).optional(),
  file: nameParameter
    .optional()
    .describe("The turn edited or attached a path that ends so, in any case: `retry.ts`, `src/retry.ts`"),
  path: nameParameter.optional().describe("The same for one exact path from the repository's top. Give `repo` with it"),
};

export const sharedParameter = z
  .stringbool("must be true or false")
  .optional()
  .describe("Only what others have shared with the caller");

export const exchangeFilters = z.strictObject({
  q: z.string(ONCE).optional().describe('Words, "phrases" and prefixes* that must all be in its texts or its paths'),
  status: z
    .enum([...EXCHANGE_STATUSES, "all"])
    .optional()
    .describe("By default `complete`, but `all` with `q` and in an export"),
  generation_id: nameParameter.optional(),
  conversation_id: nameParameter.optional(),
  ...dimensionFilters,
  ...turnFilters,
  edited: z
    .union(
      [nameParameter.transform((path) => [path]), z.array(nameParameter).max(MOST_PATHS)],
      `must be given 1 to ${MOST_PATHS} times`,
    )
    .optional()
    .describe("The turn edited this path, from its repository's root. Of several, one is enough"),
  ...timeRange,
  order: z.enum(["desc", "asc"]).optional().describe("By `started_at`: `desc` by default, but `asc` in an export"),
});
export type ExchangeParameters = z.infer<typeof exchangeFilters>;

export const conversationFilters = z.strictObject({
  user: dimensionFilters.user,
  agent: dimensionFilters.agent,
  project: dimensionFilters.project,
  repo: dimensionFilters.repo,
  shared: sharedParameter,
  ...timeRange,
  active_since: timeParameter("start")
    .optional()
    .describe("It has an exchange from this time on, whenever its latest was"),
  active_until: timeParameter("end")
    .optional()
    .describe("It has one up to this time. The list is then ordered by the latest such"),
});
export type ConversationParameters = z.infer<typeof conversationFilters>;

export const totalsParameters = z.strictObject({
  group_by: z.enum(GROUPINGS).default("day"),
  then_by: z.enum(GROUPINGS).optional().describe("A second grouping, within the first"),
  ...dimensionFilters,
  ...timeRange,
});
export type TotalsParameters = z.infer<typeof totalsParameters>;

export const sortParameter = z
  .enum(["time", "relevance"])
  .optional()
  .describe(
    "`relevance` needs `q`, and takes any of its words in any English form. Each conversation's best match comes before any other",
  );

/** A cursor is a position in time, or with `sort=relevance` the number of results to skip. */
export const searchPosition = z.union([exchangePosition, z.object({ skip: z.int().min(0) })]);
export type SearchPosition = z.infer<typeof searchPosition>;
