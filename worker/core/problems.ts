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
  return new Problem(code, `${headCharacters(issue?.path.join(".") ?? "", 200)}: ${issue?.message}.`);
}
