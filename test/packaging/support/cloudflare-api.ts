import { Hono } from "hono";
import { relay } from "../../cli/support/http-server.ts";
import { Refusal } from "./cloudflare-account.ts";

export const API_TOKEN = "made-up-cloudflare-token";
const ACCOUNT = { id: "0123456789abcdef0123456789abcdef", name: "Acme" };

function success(result) {
  const paging = Array.isArray(result) && { result_info: { page: 1, per_page: 50, total_count: result.length } };
  return Response.json({ success: true, errors: [], messages: [], result, ...paging });
}

export function failure(status, code, message) {
  return Response.json({ success: false, errors: [{ code, message }], messages: [], result: null }, { status });
}

/** The routes of Cloudflare's v4 API that a deploy calls, and the account's workers.dev addresses. */
export function cloudflareApi(account, onUnknownRoute) {
  const worker = (c) => account.worker(c.req.param("name"));
  // A secret's value is never given back.
  const bindings = (c) =>
    worker(c).bindings.map((one) => (one.type === "secret_text" ? { ...one, text: undefined } : one));
  const script = (c) => ({
    ...worker(c).metadata,
    bindings: undefined,
    tag: "tag",
    last_deployed_from: worker(c).source,
  });
  const subdomain = (c) => worker(c).subdomain ?? { enabled: false, previews_enabled: false };

  const routes = {
    "GET /d1/database": (c) => {
      const { page, per_page } = c.req.query();
      return account.databases.slice((page - 1) * per_page, page * per_page);
    },
    "GET /d1/database/:id": (c) => account.database(c.req.param("id")),
    "GET /workers/subdomain": () => ({ subdomain: "acme" }),
    "GET /workers/workers/:name": (c) => ({ subdomain: subdomain(c) }),
    "GET /workers/services/:name": (c) => ({ default_environment: { environment: "production", script: script(c) } }),
    "GET /workers/services/:name/environments/production": (c) => ({ script: script(c) }),
    "GET /workers/services/:name/environments/production/bindings": bindings,
    "GET /workers/services/:name/environments/production/subdomain": subdomain,
    "GET /workers/scripts/:name/subdomain": subdomain,
    "GET /workers/scripts/:name/schedules": () => ({ schedules: [] }),
    "GET /workers/scripts/:name/settings": (c) => ({ bindings: bindings(c) }),
    "GET /workers/scripts/:name/secrets": (c) => bindings(c).filter(({ type }) => type === "secret_text"),
    "GET /workers/scripts/:name/deployments": (c) => ({
      deployments: [{ id: worker(c).version, versions: [{ version_id: worker(c).version, percentage: 100 }] }],
    }),
    "GET /workers/scripts/:name/versions/:id": (c) => ({ id: c.req.param("id"), resources: { bindings: bindings(c) } }),
    "PUT /workers/scripts/:name": async (c) => {
      const { metadata, ...files } = Object.fromEntries(await c.req.formData());
      const modules = await Promise.all(Object.entries(files).map(async ([path, file]) => [path, await file.text()]));
      const { version } = account.upload(c.req.param("name"), JSON.parse(metadata), Object.fromEntries(modules));
      return { id: c.req.param("name"), tag: "tag", deployment_id: version };
    },
    "POST /workers/scripts/:name/subdomain": async (c) =>
      Object.assign(worker(c), { subdomain: await c.req.json() }).subdomain,
    "PATCH /workers/scripts/:name/secrets-bulk": async (c) => {
      account.changeSecrets(c.req.param("name"), (await c.req.json()).secrets);
      return {};
    },
  };

  const app = new Hono();
  app.use("/client/v4/*", (c, next) =>
    c.req.header("authorization") === `Bearer ${API_TOKEN}` ? next() : failure(403, 10000, "Authentication error"),
  );
  app.get("/client/v4/accounts", () => success([ACCOUNT]));
  app.get("/client/v4/memberships", () => success([{ account: ACCOUNT }]));
  for (const [route, answer] of Object.entries(routes)) {
    const [method, path] = route.split(" ");
    app.on(method, `/client/v4/accounts/${ACCOUNT.id}${path}`, async (c) => success(await answer(c)));
  }
  app.all("/workers.dev/:name/*", async (c) => {
    if (!subdomain(c).enabled) return new Response("There is nothing here yet", { status: 404 });
    const path = c.req.url.replace(/^.*?\/workers\.dev\/[^/]+/, "");
    return relay(c.req.raw, `${await account.workerUrl(c.req.param("name"))}${path}`);
  });
  app.notFound((c) => {
    onUnknownRoute(`${c.req.method} ${c.req.path}`);
    return failure(404, 7003, "No route for that URI");
  });
  app.onError((error) =>
    error instanceof Refusal ? failure(error.status, error.code, error.message) : failure(400, 7500, error.message),
  );
  return app;
}
