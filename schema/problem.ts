/** The closed list of error codes, with the status of each. */
export const PROBLEM_STATUS = {
  invalid_json: 400,
  invalid_parameter: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  foreign_turn: 409,
  conflict: 409,
  too_large: 413,
  missing_event_name: 422,
  missing_generation_id: 422,
  missing_text: 422,
  invalid_field: 422,
  too_deep: 422,
  offboarded: 422,
  rate_limited: 429,
  unavailable: 503,
  not_configured: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEM_STATUS;

/** A refusal. Its message reaches the caller and the operator, so it names causes and never quotes captured text. */
export class Problem extends Error {
  readonly code: ProblemCode;
  readonly retryAfterSeconds: number | undefined;

  constructor(code: ProblemCode, detail: string, retryAfterSeconds?: number) {
    super(detail);
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}
