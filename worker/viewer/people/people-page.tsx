import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Offboarding, Person } from "../../../schema/api/people.ts";
import { type CurrentRoute, hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";
import { Field, RadioGroup, typedIn } from "../ui/fields.tsx";
import { counted, whole } from "../ui/format.ts";
import { Loaded } from "../ui/loaded.tsx";
import { reveal } from "../ui/reveal.ts";
import { Section } from "../ui/section.tsx";
import { ACTIONS, ago, stacked, Table } from "../ui/table.tsx";
import { AdminPage } from "./admin-page.tsx";
import { Release } from "./release.tsx";
import { ROLE_MEANINGS } from "./roles.ts";

const FIRST_ROWS = 50;
const ROLE_SOURCES = { default: "the default", setting: "by TURNLOG_ADMINS", assigned: null };

export function PeoplePage({ route }: { route: CurrentRoute }): VNode {
  const { hasProvider } = useSession();
  const [wanted, setWanted] = useState("");
  const [offboarding, setOffboarding] = useState<Offboarding | null>(null);
  const about = hasProvider
    ? "Everyone who has signed in, or has a role or a token."
    : "Those who have a token in their name. Roles take effect once TURNLOG_OIDC_ISSUER lets people sign in.";
  const rowOf = (person: Person): (VNode | null)[] => [
    <a key="user" href={hrefOf({ page: "audit", params: { actor: person.user } })} title="What they did">
      {person.user}
    </a>,
    person.offboarded_at ? (
      <>
        <Badge tone="danger">Offboarded</Badge> <small>{ago(person.offboarded_at)}</small>
      </>
    ) : (
      stacked(person.role, ROLE_SOURCES[person.role_from])
    ),
    ago(person.last_sign_in_at),
    <a
      key="tokens"
      href={hrefOf({ page: "tokens", params: { user: person.user } })}
      aria-label={`${counted(person.tokens, "token")} of ${person.user}`}
    >
      {whole(person.tokens)}
    </a>,
    <span key={person.user} class="row-actions">
      {(person.role_from !== "setting" || person.offboarded_at) && <SetRole person={person} />}
      {!person.offboarded_at && <Offboard user={person.user} onDone={setOffboarding} />}
      {person.last_sign_in_at && <Release person={person} />}
      {!person.last_sign_in_at && person.tokens === 0 && person.role_from !== "setting" && <Remove person={person} />}
    </span>,
  ];
  return (
    <AdminPage route={route}>
      {offboarding && <Offboarded key={offboarding.person.user} {...offboarding} />}
      <Section
        id="people"
        title="People"
        about={about}
        action={
          <span class="row-actions">
            <SetRole />
            <Offboard onDone={setOffboarding} />
          </span>
        }
      >
        <div class="form-row">
          <Field
            label="Find a person or a role"
            value={wanted}
            onInput={(event) => setWanted(event.currentTarget.value)}
          />
        </div>
        <Loaded<{ people: Person[] }> path="/v1/people" what="the people">
          {({ people }) => (
            <Table
              columns={["Person", "Role", "Last sign-in", "Tokens", ACTIONS]}
              rows={people.filter((person) => matches(person, wanted)).map(rowOf)}
              none={people.length > 0 ? "Nobody matches." : "Nobody yet."}
              firstRows={FIRST_ROWS}
            />
          )}
        </Loaded>
      </Section>
    </AdminPage>
  );
}

function matches({ user, role, offboarded_at }: Person, wanted: string): boolean {
  return `${user} ${offboarded_at ? "offboarded" : role}`.includes(wanted.trim().toLowerCase());
}

function pathOf(user: string): string {
  return `/v1/people/${encodeURIComponent(user)}`;
}

/** Without a person it asks for an address, so that a role can be there before the first sign-in. */
function SetRole({ person }: { person?: Person }): VNode {
  const { api, identity, refresh } = useSession();
  const verb = person ? (person.offboarded_at ? "Restore" : "Set role") : "Add a person";
  async function act(form: FormData): Promise<void> {
    const role = form.get("role");
    if (person) await api.change("PUT", pathOf(person.user), { role });
    else await api.change("POST", "/v1/people", { user: typedIn(form, "user"), role });
    refresh();
  }
  return (
    <ConfirmButton verb={verb} about={person?.user} title={person ? `${verb}: ${person.user}` : verb} act={act}>
      {!person && <Field label="Address" name="user" inputMode="email" required />}
      <RadioGroup label="Role" name="role" meanings={ROLE_MEANINGS} first={person?.role ?? "member"} />
      {person?.offboarded_at && <p class="muted">They can sign in again. Their old tokens stay revoked.</p>}
      {person && person.user === identity.user && (
        <p class="callout">This is you. Only an admin can make you one again.</p>
      )}
    </ConfirmButton>
  );
}

/** Without a user it asks for one, since someone who only ever used a shared token is not in the list. */
function Offboard({ user, onDone }: { user?: string; onDone: (offboarding: Offboarding) => void }): VNode {
  const { api, identity, refresh } = useSession();
  const verb = user ? "Offboard" : "Offboard by address";
  const act = (form: FormData): Promise<void> =>
    api
      .change<Offboarding>("DELETE", pathOf(user ?? typedIn(form, "user")))
      .then(onDone)
      .then(refresh);
  return (
    <ConfirmButton verb={verb} about={user} title={user ? `Offboard ${user}?` : verb} isDangerous act={act}>
      {!user && (
        <Field label="Address" name="user" required help="Someone who only used a shared token is not in the list." />
      )}
      <p>
        Within 10 seconds their sign-ins and tokens end. Events that name them are refused, from a shared token too.
      </p>
      <p class="muted">Nothing is erased, and you can restore them.</p>
      {user === identity.user && <p class="callout">This is you. You will be signed out.</p>}
    </ConfirmButton>
  );
}

function Remove({ person: { user, offboarded_at } }: { person: Person }): VNode {
  const { api, refresh } = useSession();
  const act = (): Promise<void> => api.change("DELETE", `${pathOf(user)}/entry`).then(refresh);
  return (
    <ConfirmButton
      verb="Remove"
      about={user}
      title={`Remove ${user} from the list?`}
      isDangerous={offboarded_at !== null}
      act={act}
    >
      <p>
        {offboarded_at
          ? "This undoes the offboarding: the name can sign in, and its events are taken."
          : "The role is forgotten. If they sign in, they get the default one."}
      </p>
    </ConfirmButton>
  );
}

function Offboarded({ person, revoked, created, was_known, namesakes }: Offboarding): VNode {
  useLayoutEffect(() => reveal("offboarded"), []);
  return (
    <Section
      id="offboarded"
      title={`${person.user} was offboarded`}
      about={`${counted(revoked.length, "token")} revoked. Their exchanges stay.`}
    >
      {was_known === false && (
        <p class="callout">
          Nothing here had this address, so no access has ended. If it is mistyped, remove it below.
        </p>
      )}
      {namesakes.length > 0 && <p class="callout">Not offboarded: {namesakes.join(", ")}.</p>}
      {created.length > 0 && (
        <p class="callout">
          They made tokens that still work, and may know them: {created.map(({ name }) => name).join(", ")}.{" "}
          <a href={hrefOf({ page: "tokens", params: { user: created[0]?.created_by ?? person.user } })}>
            Review these tokens
          </a>
        </p>
      )}
    </Section>
  );
}
