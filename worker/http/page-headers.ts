import { secureHeaders } from "hono/secure-headers";

/** For every page that a browser shows: it may load nothing from elsewhere, and cannot be framed. */
export const pageHeaders = secureHeaders({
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
