import MarkdownIt, { type Token } from "markdown-it";

const MAX_TOKENS = 30_000;
const MAX_DEPTH = 40;

export type Tree = { token: Token; children: Tree[] };

/** Without `html`, a tag in captured text is text like any other. */
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
// `main.py` and `README.md` end like domain names.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

// Markdown can ask for far more nodes than it has characters: a wide table fills in each row's missing cells.
markdown.block.State = class extends markdown.block.State {
  override push(type: string, tag: string, nesting: Token["nesting"]): Token {
    if (this.tokens.length > Math.min(MAX_TOKENS, 50 + 3 * this.src.length)) throw new RangeError("too many blocks");
    return super.push(type, tag, nesting);
  }
};

/** The text's structure, or null when it is too large or too deep to be anything but an accident or an attack. */
export function parseMarkdown(text: string): Tree[] | null {
  try {
    return nest(
      markdown.parse(text, {}).flatMap((token) => (token.type === "inline" ? (token.children ?? []) : token)),
    );
  } catch {
    return null;
  }
}

function nest(tokens: Token[]): Tree[] | null {
  if (tokens.length > MAX_TOKENS) return null;
  const root: Tree[] = [];
  const open = [root];
  for (const token of tokens) {
    const children: Tree[] = [];
    if (token.nesting === -1) open.pop();
    else open.at(-1)?.push({ token, children });
    if (token.nesting === 1 && open.push(children) > MAX_DEPTH) return null;
  }
  return root;
}

const fencesOnly = new MarkdownIt("zero").enable("fence");

/** A text cut at its fenced code. The rest stays exactly as it was typed. */
export function splitAtFences(text: string): (string | Token)[] {
  const lines = text.split(/\r\n?|\n/);
  const parts: (string | Token)[] = [];
  let next = 0;
  for (const token of fencesOnly.parse(text, {})) {
    if (token.type !== "fence" || !token.map) continue;
    parts.push(lines.slice(next, token.map[0]).join("\n"), token);
    next = token.map[1];
  }
  parts.push(lines.slice(next).join("\n"));
  return parts.filter((part) => typeof part !== "string" || part.trim() !== "");
}
