import { readConfigIfSound } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import type { Answer } from "../../../hook/system/http/answer.ts";
import { parseServerUrl } from "../../../hook/system/http/server-url.ts";
import { encodeQuery } from "../../../schema/address.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { ApiFailure, type ApiRequest, type Connection, jsonPost, ServerApi } from "../../common/server-api.ts";
import { type Login, readLogin } from "../login/saved.ts";

const TIMEOUT_MS = 60_000;

export type Query = Record<string, string | number | readonly string[] | undefined>;

/** The server as the reading commands see it: with TURNLOG_URL and TURNLOG_TOKEN, or else with what `login` saved. */
export class Reader {
  readonly api: ServerApi;
  readonly connection: Connection;
  readonly #login: Login | null;
  #identity: Promise<Identity> | undefined;

  constructor(home: Home) {
    const saved = readLogin(home);
    const { url, token } = chooseConnection(saved);
    this.connection = { url, token, network: readConfigIfSound(home)?.network };
    this.#login = token === saved?.token ? saved : null;
    this.api = new ServerApi(this.connection);
  }

  /** A route's JSON, which must have `member`. */
  async get<Value>(path: string, query: Query, member: keyof Value & string): Promise<Value> {
    return this.api.readWith<Value>(await this.fetch(path, query), member);
  }

  async fetch(path: string, query: Query): Promise<Answer> {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      [value ?? []].flat().map((one): [string, string] => [name, String(one)]),
    );
    return this.#send({ method: "GET", path: `${path}?${encodeQuery(new URLSearchParams(pairs))}` });
  }

  /** For a question that is too long for a URL. */
  async post<Value>(path: string, question: object, member: keyof Value & string): Promise<Value> {
    return this.api.readWith<Value>(await this.#send(jsonPost(path, question)), member);
  }

  exchange(id: string): Promise<Exchange> {
    return this.get<Exchange>(`/v1/exchanges/${encodeURIComponent(id)}`, {}, "generation_id");
  }

  identity(): Promise<Identity> {
    this.#identity ??= this.get<Identity>("/v1/whoami", {}, "can");
    return this.#identity;
  }

  async #send(request: ApiRequest): Promise<Answer> {
    try {
      return await this.api.send({ ...request, timeoutMs: TIMEOUT_MS });
    } catch (error) {
      throw error instanceof ApiFailure ? this.#explain(error) : error;
    }
  }

  /** Where the viewer shows it. */
  link(page: "exchanges" | "conversations" | "share", id: string): string {
    return `${this.api.url}/#/${page}/${encodeURIComponent(id)}`;
  }

  #explain(failure: ApiFailure): Error {
    const { code, message } = failure;
    if (code === "unauthorized" && this.#login) {
      const hasExpired = Date.parse(this.#login.expires_at) <= Date.now();
      return new Error(`Your sign-in has ${hasExpired ? "expired" : "been ended"}. Run "turnlog login" again.`);
    }
    if (code === "unauthorized") return new Error(`The server refused TURNLOG_TOKEN. ${message}`);
    if (code !== "invalid_parameter") return failure;
    return new Error(message.replace(/^[a-z_]{2,}(?=: )/, (name) => `--${name.replaceAll("_", "-")}`));
  }
}

/** A token goes only to the server that it came with. */
function chooseConnection(login: Login | null): Connection {
  const [typedUrl, token] = [process.env.TURNLOG_URL?.trim(), process.env.TURNLOG_TOKEN?.trim()];
  const url = typedUrl && parseServerUrl(typedUrl, "TURNLOG_URL");
  if (token) {
    if (!url) throw new Error("TURNLOG_TOKEN is set, but TURNLOG_URL is not. Set both, or neither.");
    if (!/^[!-~]+$/.test(token)) throw new Error("TURNLOG_TOKEN holds a space or an odd character. Copy it again.");
    return { url, token };
  }
  if (login && (!url || url === login.url)) return { url: parseServerUrl(login.url), token: login.token };
  throw new Error(
    `There is no reading token${url ? ` for ${url}` : ""}. ` +
      'Run "turnlog login" for a team\'s server or "turnlog setup" for your own, or set TURNLOG_URL, and TURNLOG_TOKEN to a token with scope "read".',
  );
}
