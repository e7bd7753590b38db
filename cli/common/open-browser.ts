import { spawn } from "node:child_process";

const OPENERS: Record<string, string[]> = { darwin: ["open"], win32: ["rundll32", "url.dll,FileProtocolHandler"] };

/** Print the link too: there may be no browser, as over SSH, and that is no failure. */
export function openBrowser(link: string): void {
  const [program = "xdg-open", ...flags] = OPENERS[process.platform] ?? [];
  spawn(program, [...flags, link], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
