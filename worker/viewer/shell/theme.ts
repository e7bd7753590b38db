import { keep, readKept } from "../session/kept.ts";

export function applyKeptTheme(): void {
  document.documentElement.dataset.theme = readKept("theme", "device") ?? "system";
}

/** Switches between light and dark. Switching to the system's own choice goes back to following it. */
export function switchTheme(): void {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const shown = dataset.theme === "system" ? system : dataset.theme;
  const next = shown === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "system" : next;
  keep("theme", next === system ? null : next, "device");
}
