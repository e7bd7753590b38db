// Builds dist/ from the inside out: the laptop's file embeds the loop rules and the plugins, and the Worker embeds it and the viewer.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** Bundled CommonJS libraries call `require` for Node's own modules. */
const NODE_BANNER = `#!/usr/bin/env node
import { createRequire as createBundleRequire } from "node:module";
const require = createBundleRequire(import.meta.url);`;

/** @type {import("esbuild").BuildOptions} */
const FOR_NODE = {
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  banner: { js: NODE_BANNER },
  loader: { ".sh": "text" },
};

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} options
 * @returns {Promise<string>}
 */
async function bundle(entry, options) {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: "esm", ...options, write: false });
  return outputFiles.map((file) => file.text).join("");
}

/**
 * Other servers may be starting from the same folder, so a file is replaced whole or not at all.
 * @param {string} path
 * @param {string} text
 * @returns {void}
 */
function publish(path, text) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(draft, path);
}

/** @type {import("esbuild").Plugin} Each file that imports node:fs would copy all its members, while the editor waits. */
const sharedFs = {
  name: "shared-fs",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:fs$/ }, () => ({ path: "fs", namespace: "shared-fs" }));
    plugin.onLoad({ filter: /^/, namespace: "shared-fs" }, () => ({ contents: 'export default require("fs")' }));
  },
};

/** @type {import("esbuild").BuildOptions} */
const QUICK_TO_LOAD = { platform: "node", target: "node20", format: "cjs", minify: true, plugins: [sharedFs] };
publish("dist/embedded/rules.cjs.txt", await bundle("hook/loops/main.ts", QUICK_TO_LOAD));
publish("dist/embedded/plugins.cjs.txt", await bundle("hook/capture/plugins.ts", QUICK_TO_LOAD));

const [laptop, cli, mcpBridge, viewerScript, viewerStyle] = await Promise.all([
  bundle("cli/laptop/main.ts", { ...FOR_NODE, minifyWhitespace: true, minifySyntax: true }),
  bundle("cli/main.ts", { ...FOR_NODE, external: ["miniflare", "wrangler"] }),
  bundle("cli/server/setup/mcp-bridge.ts", FOR_NODE),
  bundle("worker/viewer/main.tsx", { target: "es2022", minify: true }),
  bundle("worker/viewer/style.css", { minify: true }),
]);
publish("dist/turnlog.mjs", laptop);
publish("dist/cli.mjs", cli);
publish("dist/mcp-bridge.mjs", mcpBridge);
publish("dist/embedded/turnlog.mjs.txt", laptop);
publish("dist/embedded/viewer.js.txt", viewerScript);
publish("dist/embedded/viewer.css.txt", viewerStyle);

const worker = await bundle("worker/index.ts", {
  target: "es2024",
  conditions: ["workerd", "worker", "browser"],
  external: ["cloudflare:*", "node:*"],
  loader: { ".html": "text" },
});
publish("dist/worker.js", worker);
