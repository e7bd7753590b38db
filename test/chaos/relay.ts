import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { VERSION_HEADER } from "../../schema/version.ts";

const FAULTS = ["drop request", "drop reply", "repeat", "repeat later", "hang", "portal", "gateway error"];
/** Batches are few, so they meet faults more often, and these too. `cut batch` is a Worker that is ended part of the way. */
const BATCH_FAULTS = ["drop request", "drop reply", "repeat", "repeat later", "cut request", "cut batch", "cut reply"];
const BATCH_FAULT_FACTOR = 3;
const BATCH_PATH = "/v1/events/batch";
const PASSED_HEADERS = /^(authorization|turnlog-.*)$/;

/** A bad network between the laptops and the server, on loopback. */
export class Relay {
  /** The share of requests that meet a fault. */
  faultRate = 0;
  faults = {};
  /** `{ payload, sentAt, answeredAt }` for each event that the server acknowledged. */
  acknowledged = [];
  #late = [];
  #faultsMet = { single: 0, batch: 0 };

  static async start(target, random) {
    const relay = Object.assign(new Relay(), { target, random });
    relay.server = createServer((request, response) =>
      relay.#handle(request, response).catch(() => response.destroy()),
    );
    await once(relay.server.listen(0, "127.0.0.1"), "listening");
    return Object.assign(relay, { url: `http://127.0.0.1:${relay.server.address().port}` });
  }

  /** Waits for the copies that are still to be sent. */
  quiet() {
    return Promise.all(this.#late);
  }

  close() {
    this.server.close().closeAllConnections();
  }

  async #handle(request, response) {
    const body = await buffer(request);
    const fault = this.#pickFault(request.url === BATCH_PATH);
    const forward = () => this.#forward(request, body);
    if (fault === "drop request") return response.destroy();
    if (fault === "portal") return response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>");
    if (fault === "gateway error") return response.writeHead(502).end("Bad gateway");
    if (fault === "cut request") return this.#forwardHalf(request, body).then(() => response.destroy());
    if (fault === "cut batch") {
      const { events } = JSON.parse(body);
      await this.#forward(request, JSON.stringify({ events: events.slice(0, events.length / 2) }));
      return response.writeHead(503).end("error code: 1102");
    }
    if (fault === "hang") await sleep(200 + this.random.below(1500));
    if (fault === "repeat later")
      this.#late.push(
        sleep(this.random.below(6000))
          .then(forward)
          .catch(() => {}),
      );
    const [answer] = await Promise.all([forward(), fault === "repeat" && forward()]);
    if (fault === "drop reply" || fault === "hang") return response.destroy();
    const text = fault === "cut reply" ? answer.text.slice(0, this.random.below(answer.text.length)) : answer.text;
    return response.writeHead(answer.status, answer.headers).end(text);
  }

  /** Faults take turns, so that a short run has them all. */
  #pickFault(isBatch) {
    if (!this.random.chance(this.faultRate * (isBatch ? BATCH_FAULT_FACTOR : 1))) return null;
    const faults = isBatch ? BATCH_FAULTS : FAULTS;
    const fault = faults[this.#faultsMet[isBatch ? "batch" : "single"]++ % faults.length];
    const name = isBatch ? `${fault} (batch)` : fault;
    this.faults[name] = (this.faults[name] ?? 0) + 1;
    return fault;
  }

  /** The connection breaks in the middle of the body. */
  async #forwardHalf({ method, url, headers }, body) {
    const upload = httpRequest(this.target + url, { method, headers, agent: false }).on("error", () => {});
    upload.write(body.subarray(0, body.length / 2));
    await sleep(50);
    upload.destroy();
  }

  async #forward({ method, url, headers }, body) {
    const sentAt = Date.now();
    const passed = Object.entries(headers).filter(([name]) => PASSED_HEADERS.test(name));
    const answer = await fetch(this.target + url, {
      method,
      headers: passed,
      body: method === "GET" ? undefined : body,
    });
    const text = await answer.text();
    const note = (event) => this.acknowledged.push({ payload: JSON.parse(event), sentAt, answeredAt: Date.now() });
    if (answer.status === 202) note(body);
    if (answer.status === 200 && url === BATCH_PATH) {
      const { results } = JSON.parse(text);
      for (const [index, event] of JSON.parse(body).events.entries())
        if (results[index].status === 202) note(event.body);
    }
    const kept = [...answer.headers].filter(([name]) => ["content-type", "retry-after", VERSION_HEADER].includes(name));
    return { status: answer.status, headers: Object.fromEntries(kept), text };
  }
}
