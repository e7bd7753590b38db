import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import type * as z from "zod";
import { problemSchema } from "../../schema/api/outcomes.ts";
import { problemOf } from "../core/problems.ts";
import { limitBody } from "./body.ts";
import { type Access, type AppEnv, guard } from "./guard.ts";

type Content<Schema> = { description: string; content: { "application/json": { schema: Schema } } };

const TAGS: Record<Access, string[]> = {
  any: ["any token"],
  send: ["ingest"],
  read: ["read"],
  totals: ["read", "totals"],
  audit: ["admin", "member"],
  manage_own: ["admin", "member"],
  admin: ["admin"],
};

/** The schemas that `jsonBody` has referred to, by id, for the document's components. */
export const BODY_SCHEMAS = new Map<string, z.ZodType>();

/** A group of routes whose bad parameters are answered as problems. */
export function routes(): OpenAPIHono<AppEnv> {
  return new OpenAPIHono<AppEnv>({
    defaultHook: (result) => {
      if (!result.success) throw problemOf("invalid_parameter", result.error);
    },
  });
}

/**
 * Spread this into a route: it both enforces and documents who may call it. A route that reads a body gives its largest
 * size. auth/permissions.ts says who has each permission.
 */
export function needs(
  access: Access,
  maxBodyBytes?: number,
): { middleware: MiddlewareHandler<AppEnv> } & Pick<RouteConfig, "security" | "tags"> {
  const middleware = maxBodyBytes === undefined ? guard(access) : every(guard(access), limitBody(maxBodyBytes));
  return { middleware, security: [{ token: [] }, { session: [] }], tags: TAGS[access] };
}

export function json<Schema extends z.ZodType>(description: string, schema: Schema): Content<Schema> {
  return { description, content: { "application/json": { schema } } };
}

/** Only documents a body, by its schema's `.meta({ id })`. The handler reads it with `readJson`. */
export function jsonBody(schema: z.ZodType): { content: { "application/json": { schema: { $ref: string } } } } {
  const id = schema.meta()?.id;
  if (!id) throw new Error("A body's schema needs .meta({ id }), by which the OpenAPI document refers to it.");
  BODY_SCHEMAS.set(id, schema);
  return { content: { "application/json": { schema: { $ref: `#/components/schemas/${id}` } } } };
}

export const PROBLEMS = {
  default: { description: "A refusal", content: { "application/problem+json": { schema: problemSchema } } },
};
