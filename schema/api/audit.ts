import * as z from "zod";
import { nextCursor, time } from "./exchange.ts";

export const AUDIT_ACTIONS = [
  "read",
  "export",
  "erase",
  "import",
  "sign_in",
  "sign_in_refused",
  "sign_out",
  "enrol",
  "token_create",
  "token_revoke",
  "role_change",
  "offboard",
  "release",
  "remove",
  "share",
  "unshare",
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

export const auditEntrySchema = z
  .object({
    at: time,
    actor: z.string().describe('A person, or the name of a token that has no user: as `token "NAME"` if it has an @'),
    action: z.enum(AUDIT_ACTIONS),
    users: z.array(z.string()).describe("Those whose text was read, or who were acted on"),
    detail: z
      .string()
      .nullable()
      .describe("The kind of read or erasure, a role, a token's name, or what was shared. Never captured text"),
    token: z.object({ id: z.string(), name: z.string() }).nullable().describe("The token that the actor used"),
  })
  .meta({ id: "AuditEntry" });
export type AuditEntry = z.infer<typeof auditEntrySchema>;

export const auditPageSchema = z.object({ entries: z.array(auditEntrySchema), next_cursor: nextCursor });
export type AuditPage = z.infer<typeof auditPageSchema>;
