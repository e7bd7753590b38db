import { DurableObject } from "cloudflare:workers";
import { Hono } from "hono";
import { viewerRoutes } from "./viewer/routes.ts";

export class TurnObject extends DurableObject {}
export class NoteObject extends DurableObject {}
export class Registry extends DurableObject {}
export class Housekeeper extends DurableObject {}

export default new Hono().get("/health", (c) => c.json({ status: "ok" })).route("/", viewerRoutes);
