import type { VNode } from "preact";
import type { Identity, Permission } from "../../../schema/api/token.ts";
import { ConversationsPage } from "../browse/conversations-page.tsx";
import { ExchangesPage } from "../browse/exchanges-page.tsx";
import { AuditPage } from "../people/audit-page.tsx";
import { EnrolPage } from "../people/enrol-page.tsx";
import { MePage } from "../people/me-page.tsx";
import { PeoplePage } from "../people/people-page.tsx";
import { SharePage } from "../people/share-page.tsx";
import { TokensPage } from "../people/tokens-page.tsx";
import type { CurrentRoute } from "../route.ts";
import { StatusPage } from "../status/status-page.tsx";
import type { IconName } from "../ui/icon.tsx";
import { UsagePage } from "../usage/usage-page.tsx";

/** This only spares people a page of refusals. The server decides what they get. */
type Access = { allows: (identity: Identity) => boolean; refusal: string };

type Page = {
  page: string;
  title: string;
  View: (props: { route: CurrentRoute }) => VNode;
  access: Access;
  /** A page with an icon is in the navigation. */
  icon?: IconName;
  /** The page that the navigation marks as current while this one is open. */
  under?: string;
};

function needs(permission: Permission, refusal: string): Access {
  return { allows: ({ can }) => can.includes(permission), refusal };
}

const READING = needs("read", "This token shows totals, and no text");
const MANAGING = needs("admin", "People, tokens and the audit are for admins");
const PERSONAL: Access = {
  allows: ({ user, can }) => user !== null && (can.includes("audit") || can.includes("manage_own")),
  refusal: "This page is for a person, and not for a token",
};
const OPEN: Access = { allows: () => true, refusal: "" };

export const PAGES: Page[] = [
  { page: "exchanges", title: "Exchanges", icon: "list", View: ExchangesPage, access: READING },
  { page: "conversations", title: "Conversations", icon: "chat", View: ConversationsPage, access: READING },
  { page: "usage", title: "Usage", icon: "chart", View: UsagePage, access: OPEN },
  {
    page: "status",
    title: "Status",
    icon: "pulse",
    View: StatusPage,
    access: needs("admin", "The status is for admins"),
  },
  { page: "people", title: "People", icon: "people", View: PeoplePage, access: MANAGING },
  { page: "tokens", title: "Tokens", under: "people", View: TokensPage, access: MANAGING },
  { page: "audit", title: "Audit", under: "people", View: AuditPage, access: MANAGING },
  { page: "me", title: "Me", icon: "person", View: MePage, access: PERSONAL },
  {
    page: "share",
    title: "Share",
    under: "me",
    View: SharePage,
    access: needs("manage_own", "To share, sign in with your work account"),
  },
  { page: "enrol", title: "Approve a laptop", View: EnrolPage, access: OPEN },
];
