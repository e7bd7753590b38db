import type { VNode } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import { ConversationsPage } from "../browse/conversations-page.tsx";
import { ExchangesPage } from "../browse/exchanges-page.tsx";
import { type CurrentRoute, hrefOf, navigate, useRoute } from "../route.ts";
import { useSession } from "../session/session.ts";
import { StatusPage } from "../status/status-page.tsx";
import { Icon, IconButton, type IconName, Logo } from "../ui/icon.tsx";
import { Empty } from "../ui/states.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { useTitle } from "../ui/use-title.ts";
import { UsagePage } from "../usage/usage-page.tsx";
import { Help } from "./help.tsx";
import { SearchBox } from "./search-box.tsx";
import { switchTheme } from "./theme.ts";

type Page = { page: string; title: string; icon: IconName; View: (props: { route: CurrentRoute }) => VNode };

const PAGES: Page[] = [
  { page: "exchanges", title: "Exchanges", icon: "list", View: ExchangesPage },
  { page: "conversations", title: "Conversations", icon: "chat", View: ConversationsPage },
  { page: "usage", title: "Usage", icon: "chart", View: UsagePage },
  { page: "status", title: "Status", icon: "pulse", View: StatusPage },
];

export function Shell(): VNode {
  const route = useRoute();
  const { identity, refresh, signOut } = useSession();
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = (): void => help.current?.showModal();
  const offered = PAGES.filter(({ page }) => page !== "status" || identity.scope === "admin");
  const { title, View } = PAGES.find(({ page }) => page === route.page) ?? { title: "Not found", View: NoSuchPage };
  useTitle(title);
  useKeys({
    ...Object.fromEntries(offered.map(({ page }, index) => [index + 1, () => navigate(hrefOf({ page }))])),
    r: refresh,
    "?": showHelp,
  });

  return (
    <div class="shell">
      <header class="top">
        <a class="brand" href="#/exchanges" aria-label="turnlog">
          <Logo /> <span>turnlog</span>
        </a>
        <SearchBox route={route} />
        <nav aria-label="Pages">
          {offered.map(({ page, title, icon }) => (
            <a key={page} href={hrefOf({ page })} aria-current={page === route.page ? "page" : undefined}>
              <Icon name={icon} /> {title}
            </a>
          ))}
        </nav>
        <div class="top-actions">
          <IconButton icon="refresh" label="Refresh" onClick={refresh} />
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
          <IconButton icon="help" label="Help" onClick={showHelp} />
          <IconButton icon="signOut" label={`Sign out (${identity.user ?? identity.name})`} onClick={signOut} />
        </div>
      </header>
      <main>
        <h1 class="visually-hidden">{title}</h1>
        <Guarded key={route.page}>
          <View route={route} />
        </Guarded>
      </main>
      <Help dialog={help} />
    </div>
  );
}

/** A tab left open across an upgrade may meet data that it cannot show. */
function Guarded({ children }: { children: VNode }): VNode {
  const [error] = useErrorBoundary(console.error);
  if (!error) return children;
  return (
    <Empty icon="warning" title="This page could not be shown">
      <p>Reload to get the server's current viewer. The browser's console has the cause.</p>
    </Empty>
  );
}

function NoSuchPage(): VNode {
  return (
    <Empty icon="search" title="There is no such page">
      <a class="button" href="#/exchanges">
        Go to the exchanges
      </a>
    </Empty>
  );
}
