import { Hono } from "hono";
import { etag } from "hono/etag";
import style from "../../../dist/embedded/viewer.css.txt";
import script from "../../../dist/embedded/viewer.js.txt";
import page from "../../viewer/index.html";
import { pageHeaders } from "../page-headers.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0b7268"/><path d="M11 8h7M6 12h9M6 16h6" stroke="#fff" stroke-width="2.2" stroke-linecap="round"/></svg>`;

const FILES = [
  { path: "/", type: "text/html", body: page },
  { path: "/viewer/app.js", type: "text/javascript", body: script },
  { path: "/viewer/app.css", type: "text/css", body: style },
  { path: "/viewer/icon.svg", type: "image/svg+xml", body: ICON },
];

/** The viewer's files. They hold no data, so they need no token. */
export const viewerRoutes: Hono = new Hono();

for (const { path, type, body } of FILES) {
  const headers = { "Content-Type": `${type}; charset=utf-8`, "Cache-Control": "no-cache" };
  viewerRoutes.get(path, pageHeaders, etag(), (c) => c.body(body, 200, headers));
}
