import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { VERSION, VERSION_HEADER } from "../../schema/version.ts";

export const json =
  (status, value, headers = {}) =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));

export const problem = (status, code, headers = {}) =>
  json(status, { code, detail: `The detail of ${code}.` }, { "content-type": "application/problem+json", ...headers });

export const page = (status) => (response) =>
  response.writeHead(status, { "content-type": "text/html" }).end("<h1>Sign in</h1>");

export const acknowledge = json(202, { outcome: "pending", exchange_id: null });
export const hang = () => {};
export const hangUp = (response) => response.destroy();

/** A server on loopback that answers as turnlog does, until `answer` gives it a fault. */
export class StandIn {
  token = "token-of-the-stand-in";
  scope = "ingest";
  version = VERSION;
  /** Every request, and those of them that were events and were acknowledged. */
  requests = [];
  taken = [];
  /** Returns a way to answer, such as `page(502)`, or nothing for the usual. */
  answer = (_request) => undefined;

  static start(tls = undefined) {
    return Object.assign(new StandIn(), { tls, port: 0 }).up();
  }

  async up() {
    const serve = (incoming, response) => this.#serve(incoming, response).catch(() => {});
    this.server = this.tls ? https.createServer(this.tls, serve) : http.createServer(serve);
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    this.port = this.server.address().port;
    this.url = `${this.tls ? "https" : "http"}://127.0.0.1:${this.port}`;
    return this;
  }

  async down() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  get posts() {
    return this.requests.filter(({ method }) => method === "POST");
  }

  get payloads() {
    return this.taken.map(({ body }) => JSON.parse(body));
  }

  async #serve(incoming, response) {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: Buffer.concat(await incoming.toArray()), at: Date.now() };
    this.requests.push(request);
    const answer = (await this.answer(request)) ?? this.#usualAnswer(request);
    if (this.version) response.setHeader(VERSION_HEADER, this.version);
    if (answer === acknowledge) this.taken.push(request);
    answer(response);
  }

  #usualAnswer({ method, headers }) {
    if (headers.authorization !== `Bearer ${this.token}`) return problem(401, "unauthorized");
    return method === "POST" ? acknowledge : json(200, { id: "1", name: "laptops", scope: this.scope, user: null });
  }
}
