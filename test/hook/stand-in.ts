import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { VERSION, VERSION_HEADER } from "../../schema/version.ts";
import { freePort } from "../support/server.ts";

export const json = (status, value, headers = {}) =>
  Object.assign(
    (response) =>
      response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value)),
    { status, value, headers },
  );

export const problem = (status, code, headers = {}) =>
  json(status, { code, detail: `The detail of ${code}.` }, { "content-type": "application/problem+json", ...headers });

export const page = (status) => (response) =>
  response.writeHead(status, { "content-type": "text/html" }).end("<h1>Sign in</h1>");

export const acknowledge = json(202, { outcome: "pending", exchange_id: null });
export const hang = () => {};
export const hangUp = (response) => response.destroy();

/** Whether turnlog would give this answer to one event of a batch. Any other stands for the whole request. */
const isForOneEvent = ({ status, value, headers }) =>
  status === 202
    ? "outcome" in value
    : [400, 409, 413, 422, 503].includes(status) && /problem/.test(headers?.["content-type"]);

/**
 * A server on loopback that answers as turnlog does, until `answer` gives it a fault. It shows each event of a batch as a
 * request of its own, so that a test need not know how the sender grouped them.
 */
export class StandIn {
  token = "token-of-the-stand-in";
  scope = "ingest";
  version = VERSION;
  /** Every request, and those of them that were events and were acknowledged. */
  requests = [];
  taken = [];
  /** How many events each batch had. */
  batches = [];
  /** Returns a way to answer, such as `page(502)`, or nothing for the usual. */
  answer = (_request) => undefined;
  /** The same for a whole batch, which is given as a list of requests. */
  answerBatch = (_requests) => undefined;

  static async start(tls = undefined) {
    return Object.assign(new StandIn(), { tls, port: await freePort() }).up();
  }

  async up() {
    const serve = (incoming, response) => this.#serve(incoming, response).catch(() => {});
    this.server = this.tls ? https.createServer(this.tls, serve) : http.createServer(serve);
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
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
    const answer = await (url === "/v1/events/batch" ? this.#takeBatch(request) : this.#take(request));
    if (this.version) response.setHeader(VERSION_HEADER, this.version);
    answer(response);
  }

  async #take(request) {
    this.requests.push(request);
    const answer = (await this.answer(request)) ?? this.#usualAnswer(request);
    if (answer === acknowledge) this.taken.push(request);
    return answer;
  }

  async #takeBatch(batch) {
    const requests = JSON.parse(batch.body).events.map(({ agent, captured_at, body, encoding }) => ({
      ...batch,
      url: `/v1/events?agent=${agent}`,
      headers: { ...batch.headers, "turnlog-captured-at": captured_at },
      body: Buffer.from(body, encoding),
    }));
    this.batches.push(requests.length);
    this.requests.push(...requests);
    const answers = await Promise.all(requests.map(async (one) => (await this.answer(one)) ?? this.#usualAnswer(one)));
    const whole = (await this.answerBatch(requests)) ?? answers.find((answer) => !isForOneEvent(answer));
    if (whole) return whole;
    this.taken.push(...requests.filter((_, index) => answers[index] === acknowledge));
    const wait = answers.map(({ headers }) => headers["retry-after"]).find(Boolean);
    const results = answers.map(({ status, value }) => ({ status, ...value }));
    return json(200, { results }, wait && { "retry-after": wait });
  }

  #usualAnswer({ method, headers }) {
    if (headers.authorization !== `Bearer ${this.token}`) return problem(401, "unauthorized");
    return method === "POST" ? acknowledge : json(200, { id: "1", name: "laptops", scope: this.scope, user: null });
  }
}
