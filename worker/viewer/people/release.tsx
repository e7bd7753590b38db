import type { VNode } from "preact";
import type { Person } from "../../../schema/api/people.ts";
import { eraseAll } from "../api/erase.ts";
import { useSession } from "../session/session.ts";
import { ConfirmButton } from "../ui/confirm.tsx";
import { RadioGroup } from "../ui/fields.tsx";

const SAME = { "The same person": "They have a new account at the provider, and keep their exchanges and role" };
const OTHER = { "Someone else": "All of the address's exchanges are erased for good. Its role and tokens end" };

/** Lets another account at the provider sign in with a person's address. */
export function Release({ person: { user, role_from } }: { person: Person }): VNode {
  const { api, refresh } = useSession();
  const isListedAdmin = role_from === "setting";
  async function act(form: FormData): Promise<void> {
    const same_person = !Object.hasOwn(OTHER, String(form.get("holder")));
    if (!same_person) await eraseAll(api, { user });
    await api.change("POST", `/v1/people/${encodeURIComponent(user)}/release`, { same_person });
    refresh();
  }
  return (
    <ConfirmButton verb="Release" about={user} title={`Release the address ${user}?`} isDangerous act={act}>
      <p>The next account that signs in with it gets it.</p>
      <RadioGroup
        label="Who has it now"
        name="holder"
        meanings={isListedAdmin ? SAME : { ...SAME, ...OTHER }}
        first={null}
      />
      {isListedAdmin && <p class="muted">To give it to someone else, first take it out of TURNLOG_ADMINS.</p>}
    </ConfirmButton>
  );
}
