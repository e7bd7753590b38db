/** Talks to a turnlog server through any `fetch`: the network's, or the Worker's own inside workerd. */
export class Client {
  constructor(url, token, fetcher = (request) => fetch(request)) {
    Object.assign(this, { url, token, fetcher });
  }

  /** The same server under another token, or none. */
  as(token) {
    return new Client(this.url, token, this.fetcher);
  }

  async call(method, path, body = undefined, headers = {}) {
    const isRaw = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await this.fetcher(
      new Request(new URL(path, this.url), {
        method,
        body: isRaw ? body : JSON.stringify(body),
        headers: { ...(this.token && { authorization: `Bearer ${this.token}` }), ...headers },
      }),
    );
    const text = new TextDecoder().decode(await response.arrayBuffer());
    const isJson = /^application\/(problem\+)?json/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
  }

  /** The JSON of a request that must succeed. */
  async must(method, path, body = undefined) {
    const { status, text, json } = await this.call(method, path, body);
    if (status >= 300) throw new Error(`${method} ${path} was answered ${status}: ${text.slice(0, 300)}`);
    return json;
  }

  get(path) {
    return this.must("GET", path);
  }

  send(event, { at = undefined, query = "", headers = {} } = {}) {
    return this.call("POST", `/v1/events${query}`, event, { ...(at && { "turnlog-captured-at": at }), ...headers });
  }

  /** Sends events one after another, and returns their outcomes. */
  async sendAll(events, options = {}) {
    const outcomes = [];
    for (const event of events) {
      const { status, text, json } = await this.send(event, options);
      if (status !== 202) throw new Error(`an event was answered ${status}: ${text.slice(0, 300)}`);
      outcomes.push(json.cause ?? json.outcome);
    }
    return outcomes;
  }

  /** Sends payloads in one request, and returns each one's outcome or problem. */
  async sendBatch(events) {
    const bodies = events.map((event) => ({ body: typeof event === "string" ? event : JSON.stringify(event) }));
    const { results } = await this.must("POST", "/v1/events/batch", { events: bodies });
    return results.map(({ cause, outcome, code }) => cause ?? outcome ?? code);
  }

  /** Every page of the list of exchanges. */
  async list(filters = {}) {
    const exchanges = [];
    let cursor = null;
    do {
      const page = await this.get(`/v1/exchanges?${new URLSearchParams({ ...filters, ...(cursor && { cursor }) })}`);
      exchanges.push(...page.exchanges);
      cursor = page.next_cursor;
    } while (cursor);
    return exchanges;
  }

  /** The one exchange of a generation, whatever its status, or undefined. */
  async stored(generationId) {
    const found = await this.list({ generation_id: generationId, status: "all" });
    if (found.length > 1) throw new Error(`${found.length} exchanges are stored for ${generationId}`);
    return found[0];
  }

  /** Every page of an export, as sent. */
  async exportPages(query = "") {
    const pages = [];
    for (let next = `/v1/export${query}`; next; ) {
      const { status, text, headers } = await this.call("GET", next);
      if (status !== 200) throw new Error(`the export was answered ${status}: ${text.slice(0, 300)}`);
      pages.push(text);
      next = headers.get("link")?.match(/<([^>]+)>; rel="next"/)?.[1];
    }
    return pages;
  }

  /** A client with a new token. */
  async mint(scope, user = undefined) {
    const { id, token } = await this.must("POST", "/v1/tokens", { name: `${scope} for ${user ?? "all"}`, scope, user });
    return Object.assign(this.as(token), { tokenId: id });
  }
}
