import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CurrentRoute, currentRoute, hrefOf, navigate } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { Tips } from "../ui/tips.tsx";
import { useKeys } from "../ui/use-keys.ts";

/** Holding a key down runs through the list without fetching each row on the way. */
const PREVIEW_DELAY_MS = 120;

type Props = { route: CurrentRoute; list: ComponentChildren; reader: ComponentChildren };

/** A list beside a reader, or on a narrow screen one at a time, and the keys that move between them. */
export function Split({ route, list, reader }: Props): VNode {
  const listPane = useRef<HTMLElement>(null);
  const readerPane = useRef<HTMLElement>(null);
  const lastRow = useRef<HTMLElement | null>(null);
  const preview = useRef<number | undefined>(undefined);
  const isOpen = route.id !== undefined;
  const listHref = hrefOf({ ...route, id: undefined });
  const isShown = (pane: Element | null): boolean => pane !== null && getComputedStyle(pane).visibility === "visible";
  const rows = (): HTMLAnchorElement[] => [...(listPane.current?.querySelectorAll<HTMLAnchorElement>(".row") ?? [])];
  const openRow = (): HTMLAnchorElement | undefined => rows().find((row) => row.hasAttribute("aria-current"));

  function move(by: number): void {
    const all = rows();
    const from = all.find((row) => row === document.activeElement) ?? openRow();
    const row = all[from ? all.indexOf(from) + by : 0];
    if (!row) return;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
    clearTimeout(preview.current);
    if (!isShown(readerPane.current)) return;
    const before = location.hash;
    const show = (): unknown => location.hash === before && navigate(row.hash, currentRoute().id ? "replace" : "push");
    preview.current = setTimeout(show, PREVIEW_DELAY_MS);
  }

  function backToList(): void {
    if (isShown(listPane.current)) (openRow() ?? rows()[0])?.focus();
    else navigate(listHref);
  }

  function onListKey(event: KeyboardEvent): void {
    if (!(event.target instanceof HTMLElement && event.target.matches(".row"))) return;
    if (event.key === "Enter") setTimeout(() => readerPane.current?.focus());
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    move(event.key === "ArrowDown" ? 1 : -1);
  }

  useKeys({ j: () => move(1), k: () => move(-1), Escape: backToList });

  // The focus must not stay behind in a pane that has been hidden, nor nowhere after following a link.
  useLayoutEffect(() => {
    const isArrival = isOpen && document.activeElement === document.body;
    if (isArrival || !isShown(listPane.current)) readerPane.current?.focus();
    else if (!isOpen && !document.activeElement?.matches("input, select")) lastRow.current?.focus();
    lastRow.current = openRow() ?? null;
  }, [route.id]);

  return (
    <div class={isOpen ? "split is-open" : "split"}>
      <section ref={listPane} class="list-pane" aria-label="List" onKeyDown={onListKey}>
        {list}
      </section>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a pane that scrolls must be reachable by keyboard */}
      <section ref={readerPane} class="reader-pane" aria-label="Reader" tabIndex={0}>
        {isOpen && (
          <a class="back" href={listHref}>
            <Icon name="back" /> Back<span class="visually-hidden"> to the list</span>
          </a>
        )}
        {isOpen ? reader : <Tips />}
      </section>
    </div>
  );
}
