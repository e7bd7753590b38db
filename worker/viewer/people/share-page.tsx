// #/share/ID is for a conversation, and #/share?repo=REMOTE for a repository. Nothing is shared until its form is sent.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ExchangePage, ExchangeSummary } from "../../../schema/api/exchange.ts";
import type { NewShare, Share, ShareList } from "../../../schema/api/share.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import { DAY, isoTime } from "../../../schema/time.ts";
import { withQuery } from "../api/client.ts";
import { useAction } from "../api/use-action.ts";
import { useChoices } from "../filters/use-choices.ts";
import { type CurrentRoute, hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { linesOf } from "../text/excerpt.tsx";
import { Command } from "../ui/command.tsx";
import { Field, RadioGroup, typedIn } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Section } from "../ui/section.tsx";
import { ErrorMessage } from "../ui/states.tsx";
import { ago, stacked, Table } from "../ui/table.tsx";
import { ShareTable } from "./shares.tsx";

type Place = { conversation_id: string } | { repo: string };

const DAYS: Record<string, number> = { "A day": 1, "A week": 7, "30 days": 30 };
const SPANS = { ...Object.fromEntries(Object.keys(DAYS).map((name) => [name, ""])), "For good": "Until you end it" };

export function SharePage({ route: { id, params } }: { route: CurrentRoute }): VNode {
  const repo = params.repo && (normalizeRepo(params.repo) ?? params.repo);
  const place = id ? { conversation_id: id } : repo ? { repo } : null;
  return (
    <Page>
      <div class="sheet">{place ? <Sharing key={id ?? repo} place={place} /> : <Repositories />}</div>
    </Page>
  );
}

function Repositories(): VNode {
  const [repos] = useChoices("repo");
  const rows = (repos ?? []).map((repo) => [
    <a key={repo} href={hrefOf({ page: "share", params: { repo } })}>
      {repo}
    </a>,
  ]);
  return (
    <Section id="repositories" title="Share your work in a repository">
      <Table
        columns={["Repository"]}
        rows={rows}
        none={repos ? "No exchange has a remote yet." : "The repositories did not load."}
        firstRows={Infinity}
      />
    </Section>
  );
}

function Sharing({ place }: { place: Place }): VNode {
  const { user, can } = useSession().identity;
  // An admin can share everyone's turns in a repository, and not only their own.
  const [isOfEveryone, setOfEveryone] = useState(user === null);
  const isRepo = "repo" in place;
  const query = { view: "summary", status: "all", order: isRepo ? "desc" : "asc", limit: String(LIMITS.pageItems) };
  const path = withQuery("/v1/exchanges", { ...query, ...place, ...(user && !isOfEveryone && { user }) });
  const whose = isOfEveryone ? "Everyone's" : "Your";
  return (
    <Loaded<ExchangePage<ExchangeSummary>> path={path} what="what would be shared">
      {({ exchanges, next_cursor }) => {
        const repos = isRepo ? [place.repo] : [...new Set(exchanges.flatMap(({ repo }) => repo ?? []))];
        const covers = (share: Share): boolean =>
          (isOfEveryone || (share.user ?? user) === user) &&
          (share.repo === null
            ? exchanges.some(({ conversation_id }) => conversation_id === share.conversation_id)
            : repos.includes(share.repo));
        const count = `${next_cursor ? "Over " : ""}${counted(exchanges.length, "exchange")}`;
        return (
          <div class="sheet">
            <Section
              id="covered"
              title="What would be shared"
              about={`${whose} turns in ${isRepo ? place.repo : "this conversation"}, with their prompts, responses, paths and costs. ${count} so far, and all later ones.`}
            >
              <Table columns={["Exchange", "When"]} rows={exchanges.map(rowOf)} none="There are none." firstRows={5} />
              {!isRepo &&
                repos.map((repo) => (
                  <p key={repo} class="none">
                    <a href={hrefOf({ page: "share", params: { repo } })}>Share all your work in {repo} instead</a>
                  </p>
                ))}
              {isRepo && user !== null && can.includes("admin") && (
                <label class="none">
                  <input
                    type="checkbox"
                    checked={isOfEveryone}
                    onChange={(event) => setOfEveryone(event.currentTarget.checked)}
                  />{" "}
                  Open everyone's turns in it, and not only mine
                </label>
              )}
            </Section>
            <Section id="readers" title="Who can read it now">
              <Loaded<ShareList> path="/v1/shares" what="the shares">
                {({ shares, read_all }) => <ShareTable shares={shares.filter(covers)} readAll={read_all} />}
              </Loaded>
            </Section>
            {(isRepo || (user !== null && exchanges.length > 0)) && (
              <ShareForm place={place} isOfEveryone={isOfEveryone} />
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function rowOf(exchange: ExchangeSummary): (VNode | null)[] {
  const link = (
    <a href={hrefOf({ page: "exchanges", id: exchange.id })} dir="auto">
      {linesOf(exchange).title || "(no text)"}
    </a>
  );
  return [stacked(link, exchange.user, exchange.agent, exchange.branch), ago(exchange.started_at)];
}

function ShareForm({ place, isOfEveryone }: { place: Place; isOfEveryone: boolean }): VNode {
  const { api, hasProvider, refresh } = useSession();
  const { run, isBusy, problem } = useAction();
  const [isWithEveryone, setWithEveryone] = useState(false);
  const [isShared, setShared] = useState(false);
  const href = hrefOf(
    "repo" in place ? { page: "conversations", params: place } : { page: "conversations", id: place.conversation_id },
  );

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const days = DAYS[typedIn(form, "span")];
    const share: NewShare = {
      ...place,
      with: isWithEveryone ? "everyone" : peopleIn(typedIn(form, "with")),
      ...(isOfEveryone && { of: "everyone" }),
      ...(days && { expires_at: isoTime(Date.now() + days * DAY) }),
    };
    setShared(false);
    void run(() =>
      api
        .change("POST", "/v1/shares", share)
        .then(() => setShared(true))
        .then(refresh),
    );
  }

  return (
    <Section
      id="share"
      title="Share it"
      about="Readers cannot erase, export or share it further. You are shown who read it."
    >
      <form class="share-form" onSubmit={submit}>
        <Field
          label="People"
          name="with"
          help="Their addresses, with commas between"
          required
          disabled={isWithEveryone}
        />
        {hasProvider && (
          <label>
            <input
              type="checkbox"
              checked={isWithEveryone}
              onChange={(event) => setWithEveryone(event.currentTarget.checked)}
            />{" "}
            Everyone who may sign in
          </label>
        )}
        <RadioGroup label="For how long" name="span" meanings={SPANS} first="For good" />
        <ErrorMessage problem={problem} />
        <button type="submit" class="button primary" aria-disabled={isBusy}>
          Share
        </button>
        {isShared && (
          <div role="status">
            <p>It is shared. Nobody was told, so send them this link:</p>
            <Command text={`${location.origin}/${href}`} label="Copy the link" />
          </div>
        )}
      </form>
    </Section>
  );
}

/** A mail program gives `"Lee, Ann" <ann@example.com>; bob@example.com`. */
function peopleIn(typed: string): string[] {
  return typed
    .replace(/(?:"[^"]*"|[^,;<>@]*)\s*<([^<>]*)>/g, " $1 ")
    .split(/[\s,;]+/)
    .filter(Boolean);
}
