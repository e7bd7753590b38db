import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const FAULTS = ["drop request", "drop reply", "repeat", "repeat later", "hang", "portal", "gateway error"];
const PASSED_HEADERS = /^(authorization|turnlog-.*)$/;

/** A bad network between the laptops and the server, on loopback. */
export class Relay {
  /** The share of requests that meet a fault. */
  faultRate = 0;
  faults = {};
  /** `{ payload, sentAt, answeredAt }` for each event that the server acknowledged. */
  acknowledged = [];
  #late = [];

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
    const fault = this.random.chance(this.faultRate) ? this.random.pick(FAULTS) : null;
    if (fault) this.faults[fault] = (this.faults[fault] ?? 0) + 1;
    const forward = () => this.#forward(request, body);
    if (fault === "drop request") return response.destroy();
    if (fault === "portal") return response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>");
    if (fault === "gateway error") return response.writeHead(502).end("Bad gateway");
    if (fault === "hang") await sleep(200 + this.random.below(1500));
    if (fault === "repeat later")
      this.#late.push(
        sleep(this.random.below(6000))
          .then(forward)
          .catch(() => {}),
      );
    const [answer] = await Promise.all([forward(), fault === "repeat" && forward()]);
    if (fault === "drop reply" || fault === "hang") return response.destroy();
    return response.writeHead(answer.status, answer.headers).end(answer.text);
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
    if (answer.status === 202) this.acknowledged.push({ payload: JSON.parse(body), sentAt, answeredAt: Date.now() });
    const kept = [...answer.headers].filter(([name]) => ["content-type", "retry-after"].includes(name));
    return { status: answer.status, headers: Object.fromEntries(kept), text };
  }
}
