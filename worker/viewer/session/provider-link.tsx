import type { VNode } from "preact";
import { withQuery } from "../api/client.ts";
import { useRoute } from "../route.ts";
import { forgetTokens } from "./tabs.ts";

/** Leads to the identity provider, and back to this view. A kept token would outrank the cookie, so it goes. */
export function ProviderLink(): VNode {
  useRoute();
  return (
    <a
      class="button primary"
      href={withQuery("/auth/login", { return_to: `/${location.hash}` })}
      onClick={forgetTokens}
    >
      Sign in with your work account
    </a>
  );
}
