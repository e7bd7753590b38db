import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { hrefOf, navigate, useRoute } from "../route.ts";
import { useSession } from "../session/session.ts";
import { Icon, IconButton, Logo } from "../ui/icon.tsx";
import { Empty } from "../ui/states.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { useTitle } from "../ui/use-title.ts";
import { Help } from "./help.tsx";
import { PAGES } from "./pages.ts";
import { SearchBox } from "./search-box.tsx";
import { switchTheme } from "./theme.ts";

export function Shell(): VNode {
  const route = useRoute();
  const { identity, refresh, signOut } = useSession();
  const help = useRef<HTMLDialogElement>(null);
  const showHelp = (): void => help.current?.showModal();
  const offered = PAGES.filter(({ icon, access }) => icon && access.allows(identity));
  const start = hrefOf({ page: offered[0]?.page ?? "exchanges" });
  const current = PAGES.find(({ page }) => page === route.page);
  const isRefused = current !== undefined && !current.access.allows(identity);
  const title = current?.title ?? "Not found";
  useTitle(title);
  useLayoutEffect(() => {
    if (isRefused && route.page === "exchanges" && !location.hash) navigate(start, "replace");
  }, []);
  useKeys({
    ...Object.fromEntries(offered.map(({ page }, index) => [index + 1, () => navigate(hrefOf({ page }))])),
    r: refresh,
    "?": showHelp,
  });

  return (
    <div class="shell">
      <header class="top">
        <a class="brand" href={start} aria-label="turnlog">
          <Logo /> <span>turnlog</span>
        </a>
        {identity.can.includes("read") && <SearchBox route={route} />}
        <nav aria-label="Pages">
          {offered.map(({ page, title, icon }) => (
            <a
              key={page}
              href={hrefOf({ page })}
              aria-current={page === (current?.under ?? route.page) ? "page" : undefined}
            >
              {icon && <Icon name={icon} />} {title}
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
          {current && !isRefused ? (
            <current.View route={route} />
          ) : (
            <Empty icon={current ? "lock" : "search"} title={current?.access.refusal ?? "There is no such page"}>
              {current && (
                <p>
                  You are signed in as {identity.user ?? identity.name}, with{" "}
                  {identity.role ? `the role ${identity.role}` : `a ${identity.scope} token`}.
                </p>
              )}
              <a class="button" href={start}>
                Go to the {offered[0]?.page}
              </a>
            </Empty>
          )}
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
