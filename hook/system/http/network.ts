import fs from "node:fs";
import type { Agent, ClientRequest, RequestOptions } from "node:http";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const PROXY_VARIABLES = ["https_proxy", "all_proxy", "no_proxy"];
const CERTIFICATE_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"];
const TUNNEL_TIMEOUT_MS = 10_000;

/** An `import` of these would run at every start of the bundle, and load all that they export, such as WebSocket. */
const load = createRequire(import.meta.url);

export type Network = Record<string, string>;
export type Transport = {
  agent: Agent;
  request: (url: URL, options: RequestOptions) => ClientRequest;
  proxyHost: string | null;
};

/** The proxy and certificate variables of this process. */
export function networkFromEnvironment(): Network {
  const { env } = process;
  const proxies = PROXY_VARIABLES.map((name) => [name, env[name] || env[name.toUpperCase()]]);
  const certificates = CERTIFICATE_VARIABLES.map((name) => [name, env[name] && resolve(env[name])]);
  return Object.fromEntries([...proxies, ...certificates].filter(([, value]) => value));
}

/** The saved variables, as this process changes them. One that it sets to nothing is forgotten. */
export function updateNetwork(saved: Network): Network {
  const isCleared = (name: string): boolean => process.env[name] === "" || process.env[name.toUpperCase()] === "";
  const kept = Object.entries(saved).filter(([name]) => !isCleared(name));
  return { ...Object.fromEntries(kept), ...networkFromEnvironment() };
}

export async function openTransport(url: URL, networks: readonly Network[]): Promise<Transport> {
  if (url.protocol === "http:") {
    // Loopback only, and never through a proxy, which would see the token.
    const http = load("node:http") as typeof import("node:http");
    return { agent: new http.Agent({ keepAlive: true }), request: http.request, proxyHost: null };
  }
  const https = load("node:https") as typeof import("node:https");
  const tls = load("node:tls") as typeof import("node:tls");
  const extra = readCertificates(networks);
  const ca = extra.length > 0 ? [...tls.rootCertificates, ...extra] : undefined;
  // An agent's environment may hold NODE_TLS_REJECT_UNAUTHORIZED=0, which must not give the token away.
  const trust = { rejectUnauthorized: true, ...(ca && { secureContext: tls.createSecureContext({ ca }) }) };
  const send: Transport["request"] = (target, options) => https.request(target, { ...options, ...trust });
  const proxy = await findProxy(url, Object.assign({}, ...networks));
  if (!proxy) return { agent: new https.Agent({ keepAlive: true }), request: send, proxyHost: null };
  const { HttpsProxyAgent } = await import("hpagent");
  const agent = new HttpsProxyAgent({
    proxy,
    proxyRequestOptions: { ca, rejectUnauthorized: true },
    keepAlive: true,
    timeout: TUNNEL_TIMEOUT_MS,
  });
  return { agent, request: send, proxyHost: proxy.host };
}

async function findProxy(url: URL, network: Network): Promise<URL | null> {
  // The library reads only the environment. A proxy that is named without a scheme speaks plain http, as for curl.
  for (const name of PROXY_VARIABLES) {
    const value = network[name] ?? "";
    process.env[name] = value && name !== "no_proxy" && !value.includes("://") ? `http://${value}` : value;
  }
  const { getProxyForUrl } = await import("proxy-from-env");
  const proxy = getProxyForUrl(url.href);
  if (proxy === "") return null;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new Error("the proxy is not an http or https URL; set HTTPS_PROXY to one, or name this host in NO_PROXY");
}

function readCertificates(networks: readonly Network[]): string[] {
  const paths = networks.flatMap((network) => CERTIFICATE_VARIABLES.flatMap((name) => network[name] ?? []));
  return [...new Set(paths)].filter((path) => fs.existsSync(path)).map((path) => fs.readFileSync(path, "utf8"));
}
