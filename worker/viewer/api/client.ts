import { encodeQuery } from "../../../schema/address.ts";
import type { ProblemBody } from "../../../schema/api/outcomes.ts";

const TIMEOUT_MS = 30_000;

type Answer = { text: string; headers: Headers };
type CallOptions = { method?: string; body?: object | undefined; signal?: AbortSignal | undefined };

/** A request that failed, with a message for the person who made it. `status` is null when turnlog did not answer. */
export class ApiError extends Error {
  readonly status: number | null;

  constructor(status: number | null, message: string) {
    super(message);
    this.status = status;
  }
}

export function withQuery(path: string, query: Record<string, string>): string {
  const text = encodeQuery(query);
  return text ? `${path}${path.includes("?") ? "&" : "?"}${text}` : path;
}

/** Calls the API of the server that served the page. The token travels in a header; without one, the cookie counts. */
export class Api {
  readonly #token: string | null;
  readonly #onRefused: () => void;

  constructor(token: string | null, onRefused: () => void = () => {}) {
    this.#token = token;
    this.#onRefused = onRefused;
  }

  async json<Body>(path: string, signal?: AbortSignal): Promise<Body> {
    return bodyOf((await this.text(path, signal)).text);
  }

  text(path: string, signal?: AbortSignal): Promise<Answer> {
    return this.#call(path, { signal });
  }

  /** Resolves to the answer's body, or to null if it has none. */
  async change<Body = null>(method: "POST" | "PUT" | "DELETE", path: string, body?: object): Promise<Body> {
    const { text } = await this.#call(path, { method, body });
    return text === "" ? (null as Body) : bodyOf(text);
  }

  async #call(path: string, options: CallOptions): Promise<Answer> {
    const { response, text } = await this.#fetch(path, options);
    if (response.ok) return { text, headers: response.headers };
    if (response.status === 401) this.#onRefused();
    const detail = (parseJson(text) as Partial<ProblemBody> | null)?.detail;
    throw new ApiError(response.status, detail ?? `The server answered with status ${response.status}.`);
  }

  async #fetch(
    path: string,
    { method = "GET", body, signal }: CallOptions,
  ): Promise<{ response: Response; text: string }> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const response = await fetch(path, {
        method,
        body: body ? JSON.stringify(body) : null,
        headers: {
          ...(this.#token !== null && { Authorization: `Bearer ${this.#token}` }),
          ...(body && { "Content-Type": "application/json" }),
        },
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
        cache: "no-store",
        redirect: "error",
      });
      return { response, text: await response.text() };
    } catch {
      const cause = timeout.aborted ? `did not answer within ${TIMEOUT_MS / 1000} seconds` : "cannot be reached";
      throw new ApiError(null, `The server ${cause}. Check that it is running and that you are online.`);
    }
  }
}

function bodyOf<Body>(text: string): Body {
  const body = parseJson(text);
  if (body === null) throw new ApiError(null, "The answer did not come from turnlog. A proxy may be in the way.");
  return body as Body;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
