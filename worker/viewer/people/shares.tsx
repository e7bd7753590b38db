// Who can read some of a person's turns, and why.

import type { VNode } from "preact";
import type { Share, ShareList } from "../../../schema/api/share.ts";
import { useAction } from "../api/use-action.ts";
import { hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { counted } from "../ui/format.ts";
import { ErrorMessage } from "../ui/states.tsx";
import { ACTIONS, stacked, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

type Cells = (VNode | string | null)[];
type Props = { shares: Share[]; readAll?: ShareList["read_all"]; none?: string };

/** With `readAll`, those who read everything by their role or token are listed too. */
export function ShareTable({ shares, readAll, none = "" }: Props): VNode {
  const { identity } = useSession();
  const rowOf = (share: Share): Cells => [
    share.with === "everyone" ? "Everyone who may sign in" : share.with.join(", "),
    stacked(
      <Covered share={share} />,
      share.created_by === identity.user
        ? "Shared by you"
        : `${share.user === null ? "Opened" : "Shared"} by ${share.created_by}`,
    ),
    share.expires_at ? <Time at={share.expires_at} as="moment" /> : "No end date",
    <End key={share.id} share={share} />,
  ];
  const rows = [...shares.map(rowOf), ...(readAll ? rowsOfRoles(readAll, identity.user) : [])];
  return <Table columns={["Who", "Reads", "Until", ACTIONS]} rows={rows} none={none} firstRows={Infinity} />;
}

function rowsOfRoles({ people, is_default, tokens }: ShareList["read_all"], me: string | null): Cells[] {
  const row = (who: string, why: string): Cells => [who, stacked("Everything", why), null, ""];
  const byRole = Map.groupBy(
    people.filter(({ user }) => user !== me),
    ({ role }) => role,
  );
  return [
    ...(is_default ? [row("Everyone who may sign in", "By the role that everyone starts with")] : []),
    ...[...byRole].map(([role, holders]) => row(holders.map(({ user }) => user).join(", "), `By the role ${role}`)),
    row(
      "Whoever holds a token for everyone's exchanges",
      `The server's admin token${tokens > 0 ? `, and ${counted(tokens, "other")}` : ""}`,
    ),
  ];
}

function Covered({ share: { user, conversation_id, repo } }: { share: Share }): VNode {
  const { identity } = useSession();
  const whose = user === null ? "Everyone's turns" : user === identity.user ? "Your turns" : `The turns of ${user}`;
  const href =
    conversation_id === null
      ? hrefOf({ page: "conversations", params: { repo: repo ?? undefined, user: user ?? undefined } })
      : hrefOf({ page: "conversations", id: conversation_id });
  return (
    <a href={href}>
      {whose} in <bdi>{repo ?? `the conversation ${conversation_id?.slice(0, 8)}`}</bdi>
    </a>
  );
}

/** It asks for no confirmation, since a share is easily made again. */
function End({ share }: { share: Share }): VNode | null {
  const { api, identity, refresh } = useSession();
  const { run, isBusy, problem } = useAction();
  const { can, user } = identity;
  if (!can.includes("admin") && !(can.includes("manage_own") && share.user === user)) return null;
  const end = (): Promise<void> => api.change("DELETE", `/v1/shares/${encodeURIComponent(share.id)}`).then(refresh);
  return (
    <>
      <button
        type="button"
        class="button small"
        aria-label={`End the share with ${share.with}`}
        aria-disabled={isBusy}
        onClick={() => run(end)}
      >
        End
      </button>
      <ErrorMessage problem={problem} />
    </>
  );
}
