import type { ProblemBody } from "../../schema/api/outcomes.ts";
import { PROBLEM_STATUS, Problem } from "../../schema/problem.ts";
import { logFailure } from "../log.ts";

/** Anything unforeseen is a 503, so that a sender keeps its event and tries again. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  logFailure("a request", error);
  const detail = "The server could not finish this. Try again shortly; the Worker's log has the cause.";
  return new Problem("unavailable", detail, 5);
}

export function problemBody({ code, message }: Problem): ProblemBody {
  const title = code.replaceAll("_", " ");
  return { type: `urn:turnlog:${code}`, title, status: PROBLEM_STATUS[code], code, detail: message };
}

export function problemResponse(error: unknown): Response {
  const problem = asProblem(error);
  const { code, retryAfterSeconds } = problem;
  const body = problemBody(problem);
  const headers = new Headers({ "content-type": "application/problem+json" });
  if (retryAfterSeconds !== undefined) headers.set("retry-after", String(retryAfterSeconds));
  if (code === "unauthorized") headers.set("www-authenticate", "Bearer");
  return new Response(JSON.stringify(body), { status: body.status, headers });
}
