import { Hono } from "hono";

export const viewerRoutes: Hono = new Hono();
