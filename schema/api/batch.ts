import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { acknowledgementSchema, problemSchema } from "./outcomes.ts";

export const batchedEventSchema = z
  .object({
    body: z.string().describe("The hook's input, untouched, as a string"),
    encoding: z.literal("base64").nullish().describe("Of `body`, for input that is not UTF-8"),
    agent: z.string().nullish().describe("As in the query of a single event"),
    event: z.string().nullish().describe("As in the query of a single event"),
    captured_at: z.string().nullish().describe("As the header `Turnlog-Captured-At` of a single event"),
  })
  .meta({ id: "BatchedEvent" });
export type BatchedEvent = z.infer<typeof batchedEventSchema>;

export const batchSchema = z
  .object({ events: z.array(batchedEventSchema).max(LIMITS.batchEvents) })
  .meta({ id: "Batch" });

export const batchResultSchema = z
  .object({
    results: z
      .array(z.union([acknowledgementSchema.extend({ status: z.literal(202) }), problemSchema]))
      .describe("For each event, in order, the status and body that it would have been answered with alone"),
  })
  .meta({ id: "BatchResult" });
export type BatchResult = z.infer<typeof batchResultSchema>;
