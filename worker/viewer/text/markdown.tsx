// Captured text is hostile. It is never turned into HTML: each element below is one that this file chose to make.
import { type ComponentChildren, h, type VNode } from "preact";
import { Icon } from "../ui/icon.tsx";
import { CodeBlock } from "./code-block.tsx";
import { parseMarkdown, splitAtFences, type Tree } from "./parse.ts";
import { Verbatim } from "./verbatim.tsx";

const PLAIN_TAGS = new Set(["p", "blockquote", "ul", "li", "hr", "br", "em", "strong", "s", "thead", "tbody", "tr"]);
const FOLLOWABLE = /^(https?:\/\/|mailto:)/i;
const MAX_URL_CHARACTERS = 2000;

export function Markdown({ text }: { text: string }): VNode {
  const trees = parseMarkdown(text);
  // A text of nothing but link definitions would otherwise vanish.
  return trees?.length ? <div class="prose">{trees.map(draw)}</div> : <Verbatim text={text} />;
}

/** People paste logs and code into prompts unfenced, where Markdown would eat `__init__` and the indentation. */
export function AsTyped({ text }: { text: string }): VNode {
  return (
    <div class="prose">
      {splitAtFences(text).map((part, index) =>
        typeof part === "string" ? (
          <p key={index} class="as-typed" dir="auto">
            {withInlineCode(part.replace(/^\n+/, "").trimEnd())}
          </p>
        ) : (
          <CodeBlock key={index} code={part.content} info={part.info} />
        ),
      )}
    </div>
  );
}

function withInlineCode(text: string): ComponentChildren {
  return text
    .split(/(?<!`)`([^`\n]+)`(?!`)/)
    .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

function draw({ token, children }: Tree): ComponentChildren {
  const inner = children.map(draw);
  const attribute = (name: string): string => String(token.attrGet(name) ?? "");
  switch (token.type) {
    case "fence":
    case "code_block":
      return <CodeBlock code={token.content} info={token.info} />;
    case "code_inline":
      return <code>{token.content}</code>;
    case "heading_open":
      return <h3 class={token.tag}>{inner}</h3>;
    case "paragraph_open":
      return token.hidden ? inner : <p dir="auto">{inner}</p>;
    case "ordered_list_open":
      return <ol start={Number(attribute("start") || 1)}>{inner}</ol>;
    case "table_open":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
        <div class="scrolls" tabIndex={0}>
          <table>{inner}</table>
        </div>
      );
    case "th_open":
    case "td_open":
      return h(token.tag, { class: /center|right/.exec(attribute("style"))?.[0] }, inner);
    case "link_open":
      return <Link url={attribute("href")}>{inner}</Link>;
    case "image":
      // Loading it would tell its host who read the exchange, and its URL can carry the exchange's secrets.
      return (
        <Link url={attribute("src")}>
          <Icon name="image" />
          {token.content || "Image"} (not loaded)
        </Link>
      );
    default:
      return PLAIN_TAGS.has(token.tag) ? h(token.tag, null, inner) : [token.content, inner];
  }
}

/** Only the web and mail can be followed. Any other target, such as a file on someone's laptop, is merely named. */
function Link({ url, children }: { url: string; children: ComponentChildren }): VNode {
  if (FOLLOWABLE.test(url) && url.length <= MAX_URL_CHARACTERS) {
    return (
      <a href={url} title={url} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    );
  }
  return (
    <span class="reference" title={url.slice(0, 200)}>
      {children}
    </span>
  );
}
