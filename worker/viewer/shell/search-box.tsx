import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CurrentRoute, currentRoute, FILTER_NAMES, hrefOf, navigate, pickParams } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { useKeys } from "../ui/use-keys.ts";

const PAUSE_MS = 180;

export function SearchBox({ route }: { route: CurrentRoute }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const pending = useRef<number | undefined>(undefined);
  const q = route.params.q ?? "";

  // The URL follows the field while one types, and the field follows the URL at all other times.
  useLayoutEffect(() => {
    if (field.current && pending.current === undefined && field.current.value !== q) field.current.value = q;
  }, [route]);
  useLayoutEffect(() => () => clearTimeout(pending.current), []);

  useKeys({
    "/": () => {
      field.current?.focus();
      field.current?.select();
    },
  });

  function search(): void {
    clearTimeout(pending.current);
    pending.current = undefined;
    const { page, id, params } = currentRoute();
    const filters = page === "exchanges" ? params : pickParams(params, FILTER_NAMES);
    const href = hrefOf({ page: "exchanges", params: { ...filters, q: field.current?.value } });
    navigate(href, filters.q && id === undefined ? "replace" : "push");
  }

  function onInput(): void {
    clearTimeout(pending.current);
    pending.current = setTimeout(search, PAUSE_MS);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === "Escape" && !field.current?.value) field.current?.blur();
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    if (pending.current !== undefined) search();
    else document.querySelector<HTMLElement>('.rows[aria-busy="false"] .row')?.focus();
  }

  return (
    <search class="search">
      <Icon name="search" />
      <input
        ref={field}
        type="search"
        aria-label="Search prompts and responses"
        placeholder="Search"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={onInput}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </search>
  );
}
