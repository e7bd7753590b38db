import * as z from "zod";
import { PROBLEM_STATUS, type ProblemCode } from "../problem.ts";
import { count, exchangeId } from "./exchange.ts";

export const acknowledgementSchema = z
  .object({
    outcome: z
      .enum(["pending", "paired", "recorded", "duplicate", "ignored"])
      .describe(
        "`pending`: the turn lacks a half. `paired`: it has both, and with a healthy store can be queried now. " +
          "`recorded`: kept on the conversation. `duplicate`: it adds nothing. `ignored`: see `cause`",
      ),
    exchange_id: exchangeId.nullable().describe("Null for an event that belongs to no turn"),
    cause: z.enum(["empty_prompt", "empty_response", "unhandled_event", "erased", "expired"]).optional(),
  })
  .meta({ id: "Acknowledgement" });
export type Acknowledgement = z.infer<typeof acknowledgementSchema>;

export const importResultSchema = z
  .object({
    imported: count.describe("Lines that added something"),
    unchanged: count,
    erased: count.describe("Lines left out because they were erased here"),
    expired: count.describe("Lines left out because they are older than the retention"),
  })
  .meta({ id: "ImportResult" });
export type ImportResult = z.infer<typeof importResultSchema>;

export const backfillResultSchema = z
  .object({
    new: count.describe("Turns that the store did not have"),
    filled: count.describe("Turns that it had, and that gained something"),
    known: count,
    erased: count,
    expired: count,
    left_out: count.describe("Turns that may only fill an exchange, and found none"),
    refused: count.describe("Turns that are another user's, or could not be read"),
    refusal: z.string().nullable().describe("Why the first of those was refused"),
  })
  .meta({ id: "BackfillResult" });
export type BackfillResult = z.infer<typeof backfillResultSchema>;

export const erasureResultSchema = z
  .object({ erased: count.describe("Exchanges that this call removed"), done: z.boolean() })
  .meta({ id: "ErasureResult" });
export type ErasureResult = z.infer<typeof erasureResultSchema>;

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
    detail: z.string().describe("The cause, and how to fix it"),
  })
  .meta({ id: "Problem", description: "RFC 9457" });
export type ProblemBody = z.infer<typeof problemSchema>;
