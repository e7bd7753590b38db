import type { VNode } from "preact";
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { eraseAll } from "../api/erase.ts";
import { currentRoute, hrefOf, navigate } from "../route.ts";
import { useSession } from "../session/session.ts";
import { excerptOf } from "../text/excerpt.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";

const QUOTED_CHARACTERS = 160;
const FOR_GOOD =
  "This cannot be undone. Copies stay in exports, at forwarding targets, and in the agent's own transcript.";

function mayErase({ can, user }: Identity, exchange: Exchange): boolean {
  return can.includes("admin") || (can.includes("manage_own") && exchange.user === user);
}

/** The link of what was erased would lead nowhere. */
function closeReader(): void {
  navigate(hrefOf({ ...currentRoute(), id: undefined }), "replace");
}

/** `isOnly` says that no other exchange of its conversation is shown. */
export function EraseExchange({ exchange, isOnly }: { exchange: Exchange; isOnly: boolean }): VNode | null {
  const { api, identity, refresh } = useSession();
  if (!mayErase(identity, exchange)) return null;
  const { id, prompt, response, user } = exchange;

  async function erase(): Promise<void> {
    await api.change("DELETE", `/v1/exchanges/${id}`);
    if (isOnly || currentRoute().id === id) closeReader();
    refresh();
  }

  return (
    <ConfirmButton
      verb="Erase"
      about="this exchange"
      icon="discard"
      title="Erase this exchange?"
      isDangerous
      act={erase}
    >
      <blockquote dir="auto">{excerptOf((prompt ?? response ?? "").slice(0, QUOTED_CHARACTERS))}</blockquote>
      <p>
        Its prompt, response and details are erased for everyone.
        {user && user !== identity.user && ` It belongs to ${user}.`}
      </p>
      <p class="muted">{FOR_GOOD}</p>
    </ConfirmButton>
  );
}

/** `exchanges` are those that have been loaded. */
export function EraseConversation({ id, exchanges }: { id: string; exchanges: readonly Exchange[] }): VNode | null {
  const { api, identity, refresh } = useSession();
  if (!exchanges.some((exchange) => mayErase(identity, exchange))) return null;

  async function erase(): Promise<void> {
    await eraseAll(api, { conversation_id: id });
    closeReader();
    refresh();
  }

  const whose = identity.can.includes("admin") ? "All of its exchanges" : "All of your exchanges in it";
  return (
    <ConfirmButton verb="Erase" about="this conversation" title="Erase this conversation?" isDangerous act={erase}>
      <p>{whose} are erased for everyone, including those that are not shown here.</p>
      <p class="muted">{FOR_GOOD}</p>
    </ConfirmButton>
  );
}
