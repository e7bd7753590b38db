// Each value in a Kubernetes Secret is a secret, whatever its name.
import { matchAt, type Span } from "./rule.ts";
import { isPlaceholder } from "./secret-values.ts";

const SECRET_KIND = /^kind: ["']?Secret["']?\r?$/m;
/** A manifest ends at YAML's separator, or at the end of a block of code in Markdown. */
const MANIFEST_END = /^(?=---|```)/m;
const DATA = /^data:\r?$/m;
const ENTRY = /(\r?\n {1,8}[\w.-]{1,253}: ["']?)([^\s"']*)[^\r\n]*/y;

export function* findKubernetesSecrets(text: string): Iterable<Span> {
  if (!text.includes("kind: ")) return;
  let offset = 0;
  for (const manifest of text.split(MANIFEST_END)) {
    const data = SECRET_KIND.test(manifest) ? manifest.search(DATA) : -1;
    if (data !== -1) yield* findValues(text, offset + data + "data:".length);
    offset += manifest.length;
  }
}

function* findValues(text: string, from: number): Iterable<Span> {
  for (let entry = matchAt(ENTRY, text, from); entry; entry = matchAt(ENTRY, text, entry.index + entry[0].length)) {
    const [, lead = "", value = ""] = entry;
    const start = entry.index + lead.length;
    const isBase64 = value.length >= 4 && /^[A-Za-z0-9+/]+={0,2}$/.test(value) && !isPlaceholder(value);
    if (isBase64) yield { start, end: start + value.length, kind: "password" };
  }
}
