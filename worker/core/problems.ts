import type * as z from "zod";
import { headCharacters } from "../../schema/measure.ts";
import { Problem, type ProblemCode } from "../../schema/problem.ts";

export function tooLarge(maxBytes: number): Problem {
  return new Problem("too_large", `The body is larger than ${maxBytes / 1024 / 1024} MiB. Send less at a time.`);
}

/** Names the first thing that is wrong, and quotes no value. */
export function problemOf(code: ProblemCode, { issues: [issue] }: z.ZodError): Problem {
  if (issue?.code === "unrecognized_keys") {
    return new Problem(
      code,
      `${headCharacters(issue.keys.join(", "), 200)}: not known here. /openapi.json lists what is.`,
    );
  }
  return new Problem(code, `${headCharacters(issue?.path.join(".") ?? "", 200)}: ${issue && inPlainWords(issue)}.`);
}

/** People see these in forms, where zod's "Too small: expected string to have >=1 characters" would not do. */
function inPlainWords(issue: z.core.$ZodIssue): string {
  if (issue.code === "too_small" && issue.origin === "string" && issue.minimum === 1) return "must not be empty";
  if (issue.code === "too_big" && issue.origin === "string") return `must have at most ${issue.maximum} characters`;
  return issue.message;
}
