// The URL holds a person's search and filters. If their sign-in expires and someone else signs in on that tab, those
// are cleared.
import type { Identity } from "../../../schema/api/token.ts";
import { currentRoute, hrefOf, navigate } from "../route.ts";
import { keep, readKept } from "./kept.ts";

/** Notes whose view this tab shows. It outlasts a reload, and a visit to the identity provider. */
export function noteViewOwner({ user }: Identity): void {
  keep("viewOwner", `${location.hash} ${user ?? ""}`, "tab");
}

/** Only if the URL is still the one that was noted: a link that was opened since then stays. */
export function clearViewOfOthers({ user }: Identity): void {
  const noted = readKept("viewOwner", "tab");
  keep("viewOwner", null, "tab");
  if (noted?.startsWith(`${location.hash} `) && noted !== `${location.hash} ${user ?? ""}`) {
    navigate(hrefOf({ page: currentRoute().page }), "replace");
  }
}

export function clearView(): void {
  keep("viewOwner", null, "tab");
  history.replaceState(null, "", "/");
}
