import { escapePlusInAddresses } from "../../schema/address.ts";
import { MASKS_HEADER } from "../../schema/lines/masks.ts";
import { Problem } from "../../schema/problem.ts";
import { VERSION, VERSION_HEADER } from "../../schema/version.ts";
import { configurationOf } from "../settings.ts";
import { discardBody } from "./body.ts";
import { SESSION_COOKIE } from "./cookies.ts";
import { backfillRoutes } from "./ingest/backfill.ts";
import { batchRoutes } from "./ingest/batch.ts";
import { singleEventRoutes } from "./ingest/single.ts";
import { problemResponse } from "./problem-response.ts";
import { BODY_SCHEMAS, routes } from "./route.ts";
import { auditRoutes } from "./routes/audit.ts";
import { conversationRoutes } from "./routes/conversations.ts";
import { enrolmentRoutes } from "./routes/enrolment.ts";
import { erasureRoutes } from "./routes/erasure.ts";
import { exchangeRoutes } from "./routes/exchanges.ts";
import { exportRoutes } from "./routes/export.ts";
import { importRoutes } from "./routes/import.ts";
import { laptopRoutes } from "./routes/laptops.ts";
import { lineRoutes } from "./routes/lines.ts";
import { mcpRoutes } from "./routes/mcp.ts";
import { peopleRoutes } from "./routes/people.ts";
import { publicRoutes } from "./routes/public.ts";
import { shareRoutes } from "./routes/shares.ts";
import { signInRoutes } from "./routes/sign-in.ts";
import { statsRoutes } from "./routes/stats.ts";
import { statusRoutes } from "./routes/status.ts";
import { tokenRoutes } from "./routes/tokens.ts";
import { viewerRoutes } from "./routes/viewer.ts";

export const app = routes();

// A query string reads + as a space, which would break ?user=ann+work@example.com.
app.use("/v1/*", ({ req }, next) => {
  const url = escapePlusInAddresses(req.url);
  if (url !== req.url) req.raw = new Request(url, req.raw);
  return next();
});

for (const path of ["/v1/*", "/auth/*"]) {
  app.use(path, async (c, next) => {
    await next();
    c.res.headers.set("cache-control", "no-store");
    c.res.headers.set("x-content-type-options", "nosniff");
    c.res.headers.set(VERSION_HEADER, VERSION);
  });
}

// The stamp changes with the operator's redaction patterns, and so tells a laptop to fetch them again.
app.use("/v1/events/*", async (c, next) => {
  await next();
  const stamp = c.res.ok && configurationOf(c.env).masks.stamp;
  if (stamp) c.res.headers.set(MASKS_HEADER, stamp);
});

app.route("/", singleEventRoutes);
app.route("/", batchRoutes);
app.route("/", backfillRoutes);
app.route("/", exchangeRoutes);
app.route("/", lineRoutes);
app.route("/", conversationRoutes);
app.route("/", statsRoutes);
app.route("/", exportRoutes);
app.route("/", importRoutes);
app.route("/", erasureRoutes);
app.route("/", tokenRoutes);
app.route("/", signInRoutes);
app.route("/", enrolmentRoutes);
app.route("/", peopleRoutes);
app.route("/", laptopRoutes);
app.route("/", shareRoutes);
app.route("/", auditRoutes);
app.route("/", statusRoutes);
app.route("/", mcpRoutes);
app.route("/", publicRoutes);
app.route("/", viewerRoutes);

app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
app.openAPIRegistry.registerComponent("securitySchemes", "session", {
  type: "apiKey",
  in: "cookie",
  name: `__Host-${SESSION_COOKIE}`,
});
// Cloned, since `register` needs a schema that was made after its library had extended zod.
for (const [id, schema] of BODY_SCHEMAS) app.openAPIRegistry.register(id, schema.clone());
app.doc31("/openapi.json", {
  openapi: "3.1.0",
  info: {
    title: "turnlog",
    version: VERSION,
    description:
      "Each route is tagged with the scope it needs. `admin` may call all. `member` is anyone who has signed in.",
  },
});

app.onError(async (error, c) => {
  await discardBody(c.req.raw);
  return problemResponse(error);
});
app.notFound(() =>
  problemResponse(new Problem("not_found", "No route has this method and path. /openapi.json lists them.")),
);
