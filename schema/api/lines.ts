import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { FINGERPRINT_LENGTH } from "../lines/runs.ts";
import { attachmentSchema, count, exchangeId, exchangeSummarySchema } from "./exchange.ts";

const MOST = LIMITS.askedLines;
const name = z.string().trim().min(1).max(4096);

const askedLine = z
  .tuple([z.string().max(FINGERPRINT_LENGTH), count, count.nullable()])
  .describe("Its fingerprint, its characters without white space, and the time in ms by which it had been written");

export const linesQuestionSchema = z
  .strictObject({
    repos: z.array(name).max(2).default([]).describe("The repository's remotes, such as a fork's and its upstream's"),
    project: name.optional().describe("Finds the turns that recorded no remote"),
    files: z
      .array(
        z.strictObject({
          paths: z
            .array(name)
            .max(MOST.paths)
            .describe("Its names, from the repository's top. With none, any file counts"),
          lines: z.array(askedLine),
        }),
      )
      .max(MOST.files)
      .refine(
        (files) => files.reduce((sum, { lines }) => sum + lines.length, 0) <= MOST.lines,
        `must have at most ${MOST.lines} lines together`,
      ),
  })
  .meta({ id: "LinesQuestion" });
export type LinesQuestion = z.infer<typeof linesQuestionSchema>;
export type AskedFile = LinesQuestion["files"][number];
export type AskedLine = z.infer<typeof askedLine>;

const lineMatchSchema = z.object({
  file: count.describe("An index into the question's files"),
  from: count.describe("The first line, counted from 1"),
  to: count,
  exchange_id: exchangeId,
  path: z.string().describe("The file in which the turn wrote them"),
});
export type LineMatch = z.infer<typeof lineMatchSchema>;

const authorSchema = exchangeSummarySchema.extend({
  prompt: z.string().nullable().describe(`Its first ${LIMITS.linePromptCharacters} characters`),
  attachments: z.array(attachmentSchema),
});
/** A turn that wrote some lines. */
export type Author = z.infer<typeof authorSchema>;

export const linesAnswerSchema = z.object({
  matches: z.array(lineMatchSchema),
  exchanges: z.array(authorSchema).describe("Those of the matches, the oldest first"),
  compared: z.array(exchangeId).describe("The turns that have fingerprints in the named files, matched or not"),
  is_partial: z.boolean().describe("A named file has more turns than were looked at"),
});
export type LinesAnswer = z.infer<typeof linesAnswerSchema>;
