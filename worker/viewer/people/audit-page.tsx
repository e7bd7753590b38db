import type { VNode } from "preact";
import { localZone } from "../../../schema/time.ts";
import { type CurrentRoute, hrefOf, navigate, pickParams } from "../route.ts";
import { Field, typedIn } from "../ui/fields.tsx";
import { Section } from "../ui/section.tsx";
import { AdminPage } from "./admin-page.tsx";
import { ACTION_NAMES, AuditTable } from "./audit-table.tsx";

const FILTERS = ["actor", "user", "action", "since", "until"] as const;

export function AuditPage({ route }: { route: CurrentRoute }): VNode {
  const filters = pickParams(route.params, FILTERS);
  const { actor = "", user = "", action, since = "", until = "" } = filters;

  function apply(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    navigate(hrefOf({ page: "audit", params: Object.fromEntries(FILTERS.map((name) => [name, typedIn(form, name)])) }));
  }

  return (
    <AdminPage route={route}>
      <Section
        id="audit"
        title="Audit"
        about="Who read other people's text, and who changed access. It holds no text and no search words."
      >
        <form key={hrefOf(route)} class="form-row" onSubmit={apply}>
          <Field label="Who" name="actor" defaultValue={actor} />
          <Field label="Concerning" name="user" defaultValue={user} />
          <div class="field">
            <label for="action">Did</label>
            <select id="action" class="input" name="action">
              <option value="">Anything</option>
              {Object.entries(ACTION_NAMES).map(([value, name]) => (
                <option key={value} value={value} selected={value === action}>
                  {name}
                </option>
              ))}
            </select>
          </div>
          <Field label="From" name="since" type="date" defaultValue={since} />
          <Field label="To" name="until" type="date" defaultValue={until} />
          <button type="submit" class="button">
            Filter
          </button>
        </form>
        <AuditTable
          query={{ ...filters, tz: localZone() }}
          hasUsers
          none={Object.keys(filters).length > 0 ? "No entry matches." : "Nothing has been recorded."}
        />
      </Section>
    </AdminPage>
  );
}
