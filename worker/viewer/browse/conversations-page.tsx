import type { VNode } from "preact";
import type { ConversationPage, ConversationSummary } from "../../../schema/api/conversation.ts";
import { localZone } from "../../../schema/time.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { FilterBar, hasFilters } from "../filters/filter-bar.tsx";
import { rangeOf } from "../filters/range.ts";
import { ConversationReader } from "../reader/conversation-reader.tsx";
import { type CurrentRoute, hrefOf, pickParams } from "../route.ts";
import { excerptOf } from "../text/excerpt.tsx";
import { costMark, counted, dollars } from "../ui/format.ts";
import { NoMatch, NothingYet } from "./nothing.tsx";
import { ROWS_PER_STEP, type Row, Rows } from "./rows.tsx";
import { Split } from "./split.tsx";

const FILTERS = ["user", "project", "repo", "agent", "shared"] as const;

export function ConversationsPage({ route }: { route: CurrentRoute }): VNode {
  // A conversation belongs to a period if any of its exchanges does, even one that was resumed later.
  const { since, until } = rangeOf(route.params);
  const period = { ...(since && { active_since: since }), ...(until && { active_until: until }), tz: localZone() };
  const paged = usePages<ConversationPage>(
    withQuery("/v1/conversations", { ...pickParams(route.params, FILTERS), ...period }),
    (fetched) => fetched.flatMap((page) => page.conversations).length >= ROWS_PER_STEP,
  );
  const rows = paged.pages.flatMap((page) => page.conversations).map((conversation) => rowOf(conversation, route));
  const isEmpty = rows.length === 0 && paged.isWhole;
  if (isEmpty && !hasFilters(route.params) && route.id === undefined) return <NothingYet />;

  const list = (
    <>
      <FilterBar route={route} filters={[...FILTERS]} />
      <Rows
        rows={rows}
        paged={paged}
        noun="conversation"
        empty={<NoMatch route={route} noun="conversation" />}
        isByTime={!until}
      />
    </>
  );
  return <Split route={route} list={list} reader={route.id && <ConversationReader id={route.id} />} />;
}

function rowOf(conversation: ConversationSummary, route: CurrentRoute): Row {
  const { id, title, exchanges, user, project, agent, cost_usd, unpriced, without_usage } = conversation;
  const cost =
    cost_usd === null
      ? null
      : `${dollars(cost_usd)}${unpriced + without_usage > 0 ? "+" : ""}${costMark(conversation)}`;
  return {
    href: hrefOf({ ...route, id }),
    isOpen: id === route.id,
    at: conversation.last_started_at,
    title: excerptOf(title),
    facts: [counted(exchanges, "exchange"), cost, user, project, agent],
  };
}
