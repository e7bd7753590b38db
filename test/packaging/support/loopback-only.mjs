// Preloaded into turnlog and wrangler under test. It notes each command line, sends workers.dev to the stand-in,
// and stops, and notes, any connection that is not to loopback.
import { appendFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";

const { STAND_IN_URL, STAND_IN_JOURNAL } = process.env;
const note = (entry) => appendFileSync(STAND_IN_JOURNAL, `${JSON.stringify(entry)}\n`);

note({ argv: process.argv });

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === "object" ? first.host : second;
  if (host === "127.0.0.1") return connect.apply(this, args);
  note({ stray: String(host) });
  throw new Error(`a test may not connect to ${host}`);
};

const { request } = https;
https.request = (url, options, ...more) => {
  const [, worker, path] = /^https:\/\/([^.]+)\.acme\.workers\.dev(.*)$/.exec(String(url)) ?? [];
  if (!worker) return request(url, options, ...more);
  return http.request(`${STAND_IN_URL}/workers.dev/${worker}${path}`, { ...options, agent: false });
};
syncBuiltinESMExports();
