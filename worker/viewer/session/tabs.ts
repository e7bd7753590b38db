// Keeps the token, and signs all tabs out together. Open tabs are told by a broadcast. A tab that was closed or
// discarded misses that, so the sign-out's time is also stored on the device. A tab's own token is dropped if that time
// has changed since it was kept.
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
