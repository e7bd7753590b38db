import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import type * as z from "zod";
import { problemSchema } from "../../schema/api/outcomes.ts";
import { Problem, type ProblemCode } from "../../schema/problem.ts";
import { type Access, type AppEnv, guard } from "../auth/guard.ts";
import { headCharacters } from "../core/text/measure.ts";

type Content<Schema> = { description: string; content: { "application/json": { schema: Schema } } };

/** A group of routes whose bad parameters are answered as problems. */
export function routes(): OpenAPIHono<AppEnv> {
  return new OpenAPIHono<AppEnv>({
    defaultHook: (result) => {
      if (!result.success) throw problemOf("invalid_parameter", result.error);
    },
  });
}

/** Both enforces and documents who may call a route. */
export function needs(
  access: Access,
): { middleware: MiddlewareHandler<AppEnv> } & Pick<RouteConfig, "security" | "tags"> {
  return { middleware: guard(access), security: [{ token: [] }], tags: [access === "any" ? "any token" : access] };
}

export function json<Schema extends z.ZodType>(description: string, schema: Schema): Content<Schema> {
  return { description, content: { "application/json": { schema } } };
}

export const PROBLEMS = {
  default: { description: "A refusal", content: { "application/problem+json": { schema: problemSchema } } },
};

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
