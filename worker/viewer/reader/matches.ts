// Marks a search's words in the chat with CSS highlights, which change no node.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const MAX_MATCHES = 500;

/** Letter for letter, so that positions stay the same. */
function withoutAccents(text: string): string {
  return text.replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD").charAt(0));
}

/** A guide for the eye, looser than the server's search: any of the words, anywhere. */
function patternOf(q: string): RegExp | null {
  const words = withoutAccents(q.normalize())
    .match(/[\p{L}\p{N}]+/gu)
    ?.filter((word) => !/^[a-z\d]$/i.test(word));
  // Two letters are inside too many other words.
  const bounded = words?.map((word) => (/^[a-z\d]{2}$/i.test(word) ? `\\b${word}\\b` : word));
  return bounded?.length ? new RegExp(bounded.join("|"), "giu") : null;
}

export function hasMatch(text: string, q: string): boolean {
  return patternOf(q)?.test(withoutAccents(text)) ?? false;
}

export function findMatches(root: Element, q: string): Range[] {
  const pattern = patternOf(q);
  const ranges: Range[] = [];
  if (!pattern) return ranges;
  for (const text of root.querySelectorAll(".captured")) {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      for (const { index, 0: word } of withoutAccents(node.nodeValue ?? "").matchAll(pattern)) {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        if (ranges.push(range) === MAX_MATCHES) return ranges;
      }
    }
  }
  return ranges;
}

export function useMarkedMatches(chat: RefObject<HTMLElement | null>, q: string): void {
  useLayoutEffect(() => {
    const root = chat.current;
    if (!root || !q || !CSS.highlights) return undefined;
    const mark = (): void => {
      const ranges = [...root.querySelectorAll(".exchange")].flatMap((exchange) => findMatches(exchange, q));
      const highlight = new Highlight();
      for (const range of ranges) highlight.add(range);
      CSS.highlights.set("match", highlight);
    };
    mark();
    // Code is coloured late, and long texts unfold.
    const observer = new MutationObserver(mark);
    observer.observe(root, { childList: true, subtree: true });
    return () => {
      observer.disconnect();
      CSS.highlights.delete("match");
    };
  }, [q]);
}
