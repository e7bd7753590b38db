import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { type ParseOptions, parse, type TokenType } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";
import { CopyButton } from "../ui/copy-button.tsx";
import { useOnScreen } from "../ui/use-on-screen.ts";

/** The highlighter takes quadratic time on some input. */
const MAX_HIGHLIGHTED_CHARACTERS = 10_000;
const COLOURED: TokenType[] = ["keyword", "string", "class", "property", "entity", "comment"];

/** `info` is what follows the fence: a language, or as Cursor writes it, `12:20:src/cart.ts`. */
export function CodeBlock({ code: withLineEnd, info }: { code: string; info: string }): VNode {
  const code = withLineEnd.replace(/\n$/, "");
  const label = info.trim().split(/\s/)[0] ?? "";
  const block = useRef<HTMLDivElement>(null);
  const [isSeen, setSeen] = useState(false);
  useOnScreen(block, () => setSeen(true));

  const content = useMemo(() => {
    const name = lang(label.split(".").at(-1) ?? "");
    if (!isSeen || !name || code.length > MAX_HIGHLIGHTED_CHARACTERS) return code;
    return highlight(code, languages.find(({ id }) => id === name)?.config);
  }, [isSeen, code, label]);

  return (
    <div ref={block} class="code-block">
      <div class="code-bar">
        <span>{label}</span>
        <CopyButton text={code} label="Copy the code" />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <pre tabIndex={0}>
        <code>{content}</code>
      </pre>
    </div>
  );
}

function highlight(code: string, options: ParseOptions | undefined): ComponentChildren {
  const { lines } = parse(code, options);
  // If the highlighter lost or changed a character, the code is shown plain.
  if (lines.map(({ tokens }) => tokens.map(({ value }) => value).join("")).join("\n") !== code) return code;
  return lines.map(({ index, tokens, annotations }) => (
    <span key={index} class={annotations.join(" ") || undefined}>
      {index > 0 && "\n"}
      {tokens.map(({ type, value }, at) =>
        COLOURED.includes(type) ? (
          <span key={at} class={`syntax-${type}`}>
            {value}
          </span>
        ) : (
          value
        ),
      )}
    </span>
  ));
}
