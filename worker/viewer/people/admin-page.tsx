import type { ComponentChildren, VNode } from "preact";
import { type CurrentRoute, hrefOf } from "../route.ts";
import { Page } from "../ui/page.tsx";

const TABS = { people: "People and roles", tokens: "Tokens", audit: "Audit" };

/** The frame of the three pages on which an admin manages access. */
export function AdminPage({ route, children }: { route: CurrentRoute; children: ComponentChildren }): VNode {
  return (
    <Page>
      <div class="sheet">
        <nav class="tabs" aria-label="Access">
          {Object.entries(TABS).map(([page, title]) => (
            <a key={page} href={hrefOf({ page })} aria-current={page === route.page ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        {children}
      </div>
    </Page>
  );
}
