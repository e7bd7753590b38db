// The two ways in which a list is empty: nothing matches, or nothing has been captured.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ExchangePage, ExchangeSummary } from "../../../schema/api/exchange.ts";
import type { MintedToken, NewToken } from "../../../schema/api/token.ts";
import { useAction } from "../api/use-action.ts";
import { useRequest } from "../api/use-request.ts";
import { hasFilters, withoutFilters } from "../filters/filter-bar.tsx";
import { ReversedDates } from "../filters/period.tsx";
import { isReversed } from "../filters/range.ts";
import { LoginCommand } from "../people/login-command.tsx";
import { type CurrentRoute, hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { Command } from "../ui/command.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, ErrorMessage } from "../ui/states.tsx";

export function NoMatch({ route, noun }: { route: CurrentRoute; noun: string }): VNode {
  const { can } = useSession().identity;
  if (isReversed(route.params)) return <ReversedDates route={route} />;
  return (
    <Empty icon="search" title={`No ${noun} matches`}>
      {route.params.q && <p>None of these words was found{hasFilters(route.params) && " with these filters"}.</p>}
      {!can.includes("read_all") && <p>You see only your own exchanges, and those that are shared with you.</p>}
      {hasFilters(route.params) && (
        <a class="button" href={withoutFilters(route)}>
          Clear the filters
        </a>
      )}
    </Empty>
  );
}

export function NothingYet(): VNode {
  const { identity, hasProvider, refresh } = useSession();
  // An exchange without a conversation is not among the conversations.
  const unlisted = useRequest<ExchangePage<ExchangeSummary>>("/v1/exchanges?view=summary&status=all&limit=1");
  return (
    <Page>
      <div class="welcome">
        <h2>Nothing here yet</h2>
        <p class="muted">
          {!identity.can.includes("read_all") &&
            `You see only the exchanges of ${identity.user}, and those that are shared with you. `}
          Prompts and responses appear once a laptop has the hook.
        </p>
        {Boolean(unlisted.data?.exchanges.length) && (
          <p class="callout">
            Some turns have arrived, but without a conversation. <a href={hrefOf({ page: "exchanges" })}>Show them</a>
          </p>
        )}
        <ol>
          <li>
            <h3>Install the hook</h3>
            {hasProvider ? <LoginCommand /> : <Install />}
          </li>
          <li>
            <h3>Give your agent a prompt</h3>
            <p class="muted">Any agent that the installer names, such as Cursor, Claude Code, Codex or Copilot CLI.</p>
          </li>
          <li>
            <h3>Send your past, if you like</h3>
            <Command text="~/.turnlog/bin/turnlog backfill" label="Copy the back-fill command" />
          </li>
          <li>
            <h3>Read it here</h3>
            <p class="muted">
              If it does not come, <code>~/.turnlog/bin/turnlog doctor</code> says why.
            </p>
            <button type="button" class="button primary" aria-disabled={unlisted.isLoading} onClick={refresh}>
              Check again
            </button>
          </li>
        </ol>
      </div>
    </Page>
  );
}

function Install(): VNode {
  const { api, identity } = useSession();
  const [token, setToken] = useState<string | null>(null);
  const { run, isBusy, problem } = useAction();
  const url = location.origin;
  const install = `curl -fsSO ${url}/turnlog.mjs && node turnlog.mjs install --url ${url} --token ${token ?? "TOKEN"}`;

  async function makeToken(): Promise<void> {
    const wanted: NewToken = { name: "first laptop", scope: "ingest" };
    setToken((await api.change<MintedToken>("POST", "/v1/tokens", wanted)).token);
  }

  return (
    <>
      <Command text={install} label="Copy the install command" />
      <p class="muted" role="status">
        {token ? (
          "The command now holds a token that can only write. It is shown this once."
        ) : (
          <>
            As <code>TOKEN</code> use one that can only write.
            {!identity.can.includes("admin") && " An admin of this server can make you one."}
          </>
        )}
      </p>
      {identity.can.includes("admin") && !token && (
        <button type="button" class="button" aria-disabled={isBusy} onClick={() => run(makeToken)}>
          Make the token
        </button>
      )}
      <ErrorMessage problem={problem} />
    </>
  );
}
