import { Problem } from "../schema/problem.ts";
import { VERSION } from "../schema/version.ts";
import { discardBody } from "./api/body.ts";
import { problemResponse } from "./api/problem-response.ts";
import { routes } from "./api/route.ts";
import { conversationRoutes } from "./api/routes/conversations.ts";
import { erasureRoutes } from "./api/routes/erasure.ts";
import { exchangeRoutes } from "./api/routes/exchanges.ts";
import { exportRoutes } from "./api/routes/export.ts";
import { importRoutes } from "./api/routes/import.ts";
import { mcpRoutes } from "./api/routes/mcp.ts";
import { publicRoutes } from "./api/routes/public.ts";
import { statsRoutes } from "./api/routes/stats.ts";
import { statusRoutes } from "./api/routes/status.ts";
import { tokenRoutes } from "./api/routes/tokens.ts";
import { ingestRoutes } from "./ingest/route.ts";
import { wakeHousekeeper } from "./retention/wake.ts";
import { viewerRoutes } from "./viewer/routes.ts";

export const app = routes();

app.use(wakeHousekeeper);
app.use("/v1/*", async (c, next) => {
  await next();
  c.res.headers.set("cache-control", "no-store");
  c.res.headers.set("x-content-type-options", "nosniff");
});

app.route("/", ingestRoutes);
app.route("/", exchangeRoutes);
app.route("/", conversationRoutes);
app.route("/", statsRoutes);
app.route("/", exportRoutes);
app.route("/", importRoutes);
app.route("/", erasureRoutes);
app.route("/", tokenRoutes);
app.route("/", statusRoutes);
app.route("/", mcpRoutes);
app.route("/", publicRoutes);
app.route("/", viewerRoutes);

app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
app.doc31("/openapi.json", {
  openapi: "3.1.0",
  info: {
    title: "turnlog",
    version: VERSION,
    description: "Each route is tagged with the scope it needs. `admin` may call all.",
  },
});

app.onError(async (error, c) => {
  await discardBody(c.req.raw);
  return problemResponse(error);
});
app.notFound(() =>
  problemResponse(new Problem("not_found", "No route has this method and path. /openapi.json lists them.")),
);
