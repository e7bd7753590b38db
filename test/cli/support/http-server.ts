import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** Serves a function from `Request` to `Response` on loopback. If it returns null, the connection is dropped. */
export async function serveHttp(handle) {
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { method, headers } = incoming;
      const body = await buffer(incoming);
      const request = new Request(`${url}${incoming.url}`, { method, headers, body: body.length > 0 ? body : null });
      const response = await handle(request);
      if (!response) return outgoing.destroy();
      const kept = [...response.headers].filter(([name]) => !/^(content-|transfer-)(length|encoding)$/.test(name));
      outgoing.writeHead(response.status, Object.fromEntries(kept));
      for await (const chunk of response.body ?? []) await new Promise((done) => outgoing.write(chunk, done));
      outgoing.end();
    } catch {
      outgoing.destroy();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Makes the same request to another URL. */
export async function relay(request, url) {
  const headers = [...request.headers].filter(([name]) => ["authorization", "content-type"].includes(name));
  return fetch(url, { method: request.method, headers, body: request.body && (await request.arrayBuffer()) });
}
