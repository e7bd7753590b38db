// One sign-in among many tabs. A sign-out is announced to the tabs that are open. It also leaves its time on the device,
// for a tab that was closed, discarded or on another site: a tab's token counts only if the tab has seen that time.
import { keep, readKept } from "./kept.ts";

const PLACES = ["tab", "device"] as const;
const channel = new BroadcastChannel("turnlog.session");

/** `cookieOf` is the id of the sign-in that the browser's one cookie now stands for. */
type Announcement = { signedOut: true } | { cookieOf: string };

export function announce(announcement: Announcement): void {
  channel.postMessage(announcement);
}

/** Returns the function that stops listening. */
export function listenToTabs(listener: (announcement: Announcement) => void): () => void {
  const onMessage = ({ data }: MessageEvent<Announcement>): void => listener(data);
  channel.addEventListener("message", onMessage);
  return () => channel.removeEventListener("message", onMessage);
}

export function keptToken(): string | null {
  if (readKept("signedOut", "tab") !== readKept("signedOut", "device")) keep("token", null, "tab");
  return readKept("token", "tab") ?? readKept("token", "device");
}

export function keepToken(token: string, isRemembered: boolean): void {
  keep("token", isRemembered ? null : token, "tab");
  if (isRemembered) keep("token", token, "device");
  else keep("signedOut", readKept("signedOut", "device"), "tab");
}

/** Another tab may have kept a newer token meanwhile, which stays. */
export function forgetToken(refused: string): void {
  for (const place of PLACES) if (readKept("token", place) === refused) keep("token", null, place);
}

export function forgetTokens(): void {
  for (const place of PLACES) keep("token", null, place);
}

export function signOutAllTabs(): void {
  forgetTokens();
  keep("signedOut", String(Date.now()), "device");
  announce({ signedOut: true });
}
