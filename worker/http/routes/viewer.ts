import { Hono } from "hono";
import { etag } from "hono/etag";
import { secureHeaders } from "hono/secure-headers";
import style from "../../../dist/embedded/viewer.css.txt";
import script from "../../../dist/embedded/viewer.js.txt";
import page from "../../viewer/index.html";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0b7268"/><path d="M11 8h7M6 12h9M6 16h6" stroke="#fff" stroke-width="2.2" stroke-linecap="round"/></svg>`;

const FILES = [
  { path: "/", type: "text/html", body: page },
  { path: "/viewer/app.js", type: "text/javascript", body: script },
  { path: "/viewer/app.css", type: "text/css", body: style },
  { path: "/viewer/icon.svg", type: "image/svg+xml", body: ICON },
];

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    // The app builds nodes and never parses HTML, so the browser may refuse every attempt to.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ["'none'"],
  },
  xFrameOptions: "DENY",
  // It would bind the subdomains of an operator's own domain too.
  strictTransportSecurity: false,
});

/** The viewer's files. They hold no data, so they need no token. */
export const viewerRoutes: Hono = new Hono();

for (const { path, type, body } of FILES) {
  const headers = { "Content-Type": `${type}; charset=utf-8`, "Cache-Control": "no-cache" };
  viewerRoutes.get(path, strictHeaders, etag(), (c) => c.body(body, 200, headers));
}
