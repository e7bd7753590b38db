import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { MintedToken, Scope, Token } from "../../../schema/api/token.ts";
import { DAY } from "../../../schema/time.ts";
import type { CurrentRoute } from "../route.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/badge.tsx";
import { Command } from "../ui/command.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";
import { Field, RadioGroup, typedIn } from "../ui/fields.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { reveal } from "../ui/reveal.ts";
import { Section } from "../ui/section.tsx";
import { ACTIONS, ago, stacked, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { AdminPage } from "./admin-page.tsx";

const FIRST_ROWS = 50;
const SCOPE_MEANINGS: Record<Scope, string> = {
  ingest: "Only writes, as a hook does",
  read: "Reads exchanges and totals",
  totals: "Reads totals, and no text",
  admin: "Does everything, and reads everyone's, with a user too",
};

export function TokensPage({ route }: { route: CurrentRoute }): VNode {
  const [minted, setMinted] = useState<MintedToken | null>(null);
  const [typed, setTyped] = useState(route.params.user ?? "");
  useLayoutEffect(() => setTyped(route.params.user ?? ""), [route.params.user]);
  const matches = ({ id, name, scope, user, created_by }: Token): boolean =>
    [id, name, scope, user, created_by].join(" ").toLowerCase().includes(typed.trim().toLowerCase());
  return (
    <AdminPage route={route}>
      {minted && <Minted key={minted.id} minted={minted} />}
      <Section
        id="tokens"
        title="Tokens"
        about="The server's own admin token is not listed. A last use can be 10 minutes behind."
        action={<MakeToken onDone={setMinted} />}
      >
        <div class="form-row">
          <Field
            label="Find a name, a person or a scope"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </div>
        <Loaded<{ tokens: Token[] }> path="/v1/tokens" what="the tokens">
          {({ tokens }) => (
            <Table
              columns={["Token", "Scope", "User", "Made", "Last used", "Expires", ACTIONS]}
              rows={tokens.filter(matches).map(rowOf)}
              none={tokens.length > 0 ? "No token matches." : "None has been made."}
              firstRows={FIRST_ROWS}
            />
          )}
        </Loaded>
      </Section>
    </AdminPage>
  );
}

function rowOf(token: Token): (VNode | string)[] {
  const { id, name, scope, user, created_at, created_by, last_used_at, expires_at } = token;
  const hasExpired = expires_at !== null && Date.parse(expires_at) <= Date.now();
  return [
    stacked(name, id),
    scope,
    user ?? "Anyone",
    stacked(<Time at={created_at} as="ago" />, created_by && `by ${created_by}`),
    ago(last_used_at) ?? "No use recorded",
    hasExpired ? <Badge>Expired</Badge> : expires_at ? <Time at={expires_at} as="moment" /> : "Never",
    <Revoke key={id} token={token} />,
  ];
}

function Revoke({ token: { id, name, user } }: { token: Token }): VNode {
  const { api, identity, refresh } = useSession();
  const act = (): Promise<void> => api.change("DELETE", `/v1/tokens/${encodeURIComponent(id)}`).then(refresh);
  return (
    <ConfirmButton
      verb="Revoke"
      about={name}
      title={`Revoke ${name}${user ? ` of ${user}` : ""}?`}
      isDangerous
      act={act}
    >
      <p>It stops working within 10 seconds, for good. A laptop that uses it keeps its events until it has another.</p>
      {id === identity.id && <p class="callout">You are signed in with this token.</p>}
    </ConfirmButton>
  );
}

function MakeToken({ onDone }: { onDone: (minted: MintedToken) => void }): VNode {
  const { api, refresh } = useSession();
  async function act(form: FormData): Promise<void> {
    const days = typedIn(form, "days");
    const wanted = {
      name: typedIn(form, "name"),
      scope: form.get("scope"),
      user: typedIn(form, "user") || null,
      expires_at: days ? new Date(Date.now() + Number(days) * DAY).toISOString() : null,
    };
    onDone(await api.change<MintedToken>("POST", "/v1/tokens", wanted));
    refresh();
  }
  return (
    <ConfirmButton verb="Make a token" title="Make a token" act={act}>
      <Field label="Name" name="name" required help="What it is for." />
      <RadioGroup label="Scope" name="scope" meanings={SCOPE_MEANINGS} first="ingest" />
      <Field
        label="User"
        name="user"
        help="It writes as this user. A read or totals token reaches only theirs. Empty means anyone."
      />
      <Field label="Days until it expires" name="days" type="number" min={1} max={3650} help="Empty means never." />
    </ConfirmButton>
  );
}

function Minted({ minted }: { minted: MintedToken }): VNode {
  useLayoutEffect(() => reveal("minted"), []);
  return (
    <Section id="minted" title={`The new token: ${minted.name}`} about="Copy it now. It is shown this once.">
      <Command text={minted.token} label="Copy the token" />
    </Section>
  );
}
