import type { VNode } from "preact";
import type { Laptop } from "../../../schema/api/people.ts";
import type { Share, ShareList } from "../../../schema/api/share.ts";
import { withQuery } from "../api/client.ts";
import { hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";
import { whole } from "../ui/format.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Section } from "../ui/section.tsx";
import { ACTIONS, ago, stacked, Table } from "../ui/table.tsx";
import { AuditTable } from "./audit-table.tsx";
import { LoginCommand } from "./login-command.tsx";
import { ROLE_MEANINGS } from "./roles.ts";
import { ShareTable } from "./shares.tsx";

export function MePage(): VNode {
  const { identity, hasProvider } = useSession();
  const { role, can } = identity;
  const user = identity.user ?? "";
  return (
    <Page>
      <div class="sheet">
        <Section id="me" title={user}>
          <p class="muted">
            {role && (
              <>
                <Badge tone="good">{role}</Badge> {ROLE_MEANINGS[role]}.{" "}
              </>
            )}
            <a href={hrefOf({ page: "exchanges", params: { user, status: "all" } })}>My exchanges</a>
          </p>
        </Section>
        {can.includes("audit") && <MyShares />}
        {can.includes("manage_own") && (
          <Section id="laptops" title="My laptops">
            <Loaded<{ laptops: Laptop[] }> path={withQuery("/v1/laptops", { user })} what="your laptops">
              {({ laptops }) => (
                <Table
                  columns={["Laptop", "Enrolled", "Last event", "Waiting", ACTIONS]}
                  rows={laptops.map(rowOf)}
                  none="No laptop sends in your name."
                />
              )}
            </Loaded>
            {hasProvider && (
              <>
                <p class="none">
                  To add one, run this on it, and open the link that it prints or <a href="#/enrol">enter its code</a>.
                </p>
                <LoginCommand />
              </>
            )}
          </Section>
        )}
        {can.includes("audit") && (
          <Section
            id="readers"
            title="Who read or erased my exchanges"
            about="Totals hold no text, so they are not listed."
          >
            <AuditTable
              query={{ user, action: "read,export,erase" }}
              hasUsers={false}
              none="No read by anyone else is on record, and no erasure."
            />
          </Section>
        )}
      </div>
    </Page>
  );
}

function MyShares(): VNode {
  const { user, can } = useSession().identity;
  const isMine = (share: Share): boolean => (share.user ?? user) === user;
  const action = can.includes("manage_own") && (
    <a class="button small" href={hrefOf({ page: "share" })}>
      Share a repository
    </a>
  );
  return (
    <Loaded<ShareList> path="/v1/shares" what="the shares">
      {({ shares, read_all }) => (
        <div class="sheet">
          <Section id="shares" title="Who can read my exchanges" action={action}>
            <ShareTable shares={shares.filter(isMine)} readAll={read_all} />
          </Section>
          <Section id="shared" title={can.includes("admin") ? "Other people's shares" : "Shared with me"}>
            <ShareTable shares={shares.filter((share) => !isMine(share))} none="There are none." />
          </Section>
        </div>
      )}
    </Loaded>
  );
}

function rowOf(laptop: Laptop): (VNode | string | null)[] {
  const { id, machine, token_name, version, enrolled_at, last_event_at, backlog } = laptop;
  return [
    stacked(machine ?? id, version && `turnlog ${version}`),
    ago(enrolled_at) ?? `With the token ${token_name}`,
    ago(last_event_at) ?? "None yet",
    backlog === null ? null : whole(backlog),
    <Retire key={id} laptop={laptop} />,
  ];
}

function Retire({ laptop: { id, machine, enrolled_at } }: { laptop: Laptop }): VNode {
  const { api, refresh } = useSession();
  const name = machine ?? id;
  const act = (): Promise<void> => api.change("DELETE", `/v1/laptops/${encodeURIComponent(id)}`).then(refresh);
  return (
    <ConfirmButton verb="Retire" about={name} title={`Retire ${name}?`} isDangerous={enrolled_at !== null} act={act}>
      {enrolled_at ? (
        <p>Within 10 seconds it can neither send nor read, until you sign in on it again. Its exchanges stay.</p>
      ) : (
        <p>It leaves this list until it sends again. Its token was made by hand, so only an admin can revoke that.</p>
      )}
    </ConfirmButton>
  );
}
