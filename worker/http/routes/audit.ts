import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { AUDIT_ACTIONS, auditPageSchema } from "../../../schema/api/audit.ts";
import { DAY } from "../../../schema/time.ts";
import type { AuditAnswer } from "../../auth/audit-log.ts";
import { limitedTo } from "../../auth/permissions.ts";
import { registryOf } from "../../auth/registry.ts";
import { currentTable } from "../../auth/token-cache.ts";
import { UTC } from "../../core/text/zone.ts";
import { callObject } from "../../timing.ts";
import { encodeCursor } from "../cursor.ts";
import { cursorParameter, limitParameter, nameParameter, timeRange } from "../parameters.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { storedUser } from "../typed-user.ts";

const audit = createRoute({
  ...needs("audit"),
  method: "get",
  path: "/v1/audit",
  summary: "See who read, exported, erased or changed what, the newest first",
  description: "Below admin, one sees only the entries that have oneself in `users`, and no other name there.",
  request: {
    query: z.strictObject({
      user: nameParameter.optional().describe("One of `users`"),
      actor: nameParameter.optional().describe("Whatever its case"),
      action: nameParameter
        .transform((list) => list.split(/\s*,\s*/))
        .pipe(z.array(z.enum(AUDIT_ACTIONS, `must be among ${AUDIT_ACTIONS.join(", ")}`)))
        .optional()
        .describe("One or more, with commas between"),
      ...timeRange,
      limit: limitParameter.default(50),
      cursor: cursorParameter(z.string().regex(/^\S{24} \d{12}$/)),
    }),
  },
  responses: { 200: json("A page, which may be short or empty before the end", auditPageSchema), ...PROBLEMS },
});

export const auditRoutes = routes().openapi(audit, async (c) => {
  const { user, actor, action, since, until, tz = UTC, limit, cursor } = c.req.valid("query");
  const [only, asked] = [limitedTo(c.var.identity, "admin"), storedUser(c.env, user)];
  if (only && asked && asked !== only) return c.json({ entries: [], next_cursor: null }, 200);
  const bounded = (time: number): number => Math.min(time, Date.now() + DAY);
  // After an address was released to someone else, they do not see the entries about its earlier holder.
  const releasedAt = only && currentTable().people.get(only)?.released_at;
  const range = {
    since: bounded(Math.max(since?.(tz) ?? 0, releasedAt ? Date.parse(releasedAt) : 0)),
    until: bounded(until?.(tz) ?? Infinity),
  };
  const { entries, next } = await callObject<AuditAnswer>(() =>
    registryOf(c.env).readAudit({ user: only ?? asked, actor, actions: action, ...range, before: cursor, limit }),
  );
  const shown = only ? entries.map((entry) => ({ ...entry, users: [only] })) : entries;
  return c.json({ entries: shown, next_cursor: encodeCursor(next) }, 200);
});
