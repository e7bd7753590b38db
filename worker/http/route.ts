import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import type * as z from "zod";
import { problemSchema } from "../../schema/api/outcomes.ts";
import { problemOf } from "../core/problems.ts";
import { limitBody } from "./body.ts";
import { type Access, type AppEnv, guard } from "./guard.ts";

type Content<Schema> = { description: string; content: { "application/json": { schema: Schema } } };

/** A group of routes whose bad parameters are answered as problems. */
export function routes(): OpenAPIHono<AppEnv> {
  return new OpenAPIHono<AppEnv>({
    defaultHook: (result) => {
      if (!result.success) throw problemOf("invalid_parameter", result.error);
    },
  });
}

/** Both enforces and documents who may call a route. A route that reads a body gives its largest size. */
export function needs(
  access: Access,
  maxBodyBytes?: number,
): { middleware: MiddlewareHandler<AppEnv> } & Pick<RouteConfig, "security" | "tags"> {
  const middleware = maxBodyBytes === undefined ? guard(access) : every(guard(access), limitBody(maxBodyBytes));
  return { middleware, security: [{ token: [] }], tags: [access === "any" ? "any token" : access] };
}

export function json<Schema extends z.ZodType>(description: string, schema: Schema): Content<Schema> {
  return { description, content: { "application/json": { schema } } };
}

export const PROBLEMS = {
  default: { description: "A refusal", content: { "application/problem+json": { schema: problemSchema } } },
};
