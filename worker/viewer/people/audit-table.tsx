import type { VNode } from "preact";
import type { AuditAction, AuditEntry, AuditPage } from "../../../schema/api/audit.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { counted } from "../ui/format.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { stacked, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";

const ROWS_PER_STEP = 50;
const NAMES_SHOWN = 3;

export const ACTION_NAMES: Record<AuditAction, string> = {
  read: "Read",
  export: "Exported",
  erase: "Erased",
  import: "Imported",
  sign_in: "Signed in",
  sign_in_refused: "Was refused a sign-in",
  sign_out: "Signed out",
  enrol: "Enrolled a laptop",
  token_create: "Made a token",
  token_revoke: "Revoked a token",
  role_change: "Set a role",
  offboard: "Offboarded",
  release: "Released an address",
  remove: "Removed an entry",
  share: "Shared",
  unshare: "Ended a share",
};

/** What was read, exported or erased. Any other action's detail is a name, and is shown as it is. */
const OBJECTS = new Map([
  ["list", "a list of exchanges"],
  ["search", "search results"],
  ["exchange", "an exchange"],
  ["conversation", "a conversation"],
  ["lines", "the turns behind some lines"],
  ["conversations", "a list of conversations"],
  ["exchanges", "exchanges"],
  ["full", "everything"],
  ["user", "all of a person's exchanges"],
]);

type Props = { query: Record<string, string>; hasUsers: boolean; none: string };

export function AuditTable({ query, hasUsers, none }: Props): VNode {
  const { pages, error, isLoading, isStale, hasMore, loadMore } = usePages<AuditPage>(
    withQuery("/v1/audit", { ...query, limit: String(ROWS_PER_STEP) }),
    (fetched) => fetched.flatMap(({ entries }) => entries).length >= ROWS_PER_STEP,
  );
  if (pages.length === 0 && !error) return <Loading what="the audit" rows={2} />;
  const rows = pages
    .flatMap(({ entries }) => entries)
    .map((entry) => [
      <Time key="at" at={entry.at} as="moment" />,
      actorOf(entry),
      actionOf(entry),
      entry.users.length > 0 ? <Names key={entry.at} users={entry.users} /> : null,
    ]);
  return (
    <div aria-busy={isStale}>
      {pages.length > 0 && (
        <Table
          columns={["When", "Who", "Did", ...(hasUsers ? ["Concerning"] : [])]}
          rows={rows}
          none={hasMore ? "Nothing so far." : none}
          firstRows={Infinity}
        />
      )}
      {error && <Failure error={error} retry={loadMore} />}
      {hasMore && !error && (
        <button type="button" class="button" aria-disabled={isLoading} onClick={loadMore}>
          Show earlier entries
        </button>
      )}
    </div>
  );
}

/** A token is always labelled as one, even if it is named like a person. */
function actorOf({ actor, token }: AuditEntry): VNode {
  if (!token) return stacked(actor, null);
  return [token.name, `token "${token.name}"`].includes(actor)
    ? stacked(`token "${token.name}"`, null)
    : stacked(actor, `token ${token.name}`);
}

function actionOf({ action, detail }: AuditEntry): VNode | string {
  const object = ["read", "export", "erase"].includes(action) && OBJECTS.get(detail ?? "");
  return object ? `${ACTION_NAMES[action]} ${object}` : stacked(ACTION_NAMES[action], detail);
}

function Names({ users }: { users: string[] }): VNode {
  if (users.length <= NAMES_SHOWN) return <>{users.join(", ")}</>;
  return (
    <details>
      <summary>{counted(users.length, "person", "people")}</summary>
      {users.join(", ")}
    </details>
  );
}
