import { SECOND } from "../../schema/time.ts";
import { type Erasures, isErased, subjectOf } from "../core/erasures.ts";
import { openStore, type StoreEnv } from "../store/open.ts";
import { withDeadline } from "../timing.ts";
import type { Report, WithCaptureTime } from "./report-kinds.ts";

type Named = { user: string | null } & WithCaptureTime;

/**
 * Drops reports about events that a user's erasure covers, so that a laptop's backlog does not bring an erased name
 * back. While the store is down, erasures cannot be read. Reports matter most then, so only those of offboarded users
 * are dropped.
 */
export async function withoutErasedUsers(env: StoreEnv, report: Report): Promise<Report> {
  const { sender = {}, rejection = {} } = report;
  const subjectsOf = ({ user }: Named): string[] => (user === null ? [] : [subjectOf("user", user)]);
  const subjects = [...Object.values(sender), ...Object.values(rejection)].flatMap(subjectsOf);
  const reading =
    subjects.length === 0 ? Promise.resolve({}) : openStore(env).then((store) => store.readErasures(subjects));
  const erasures: Erasures | null = await withDeadline(reading, SECOND).catch(() => null);
  const isCovered = (item: Named): boolean =>
    item.captured_at === "after_leaving"
      ? erasures === null || isErased(erasures, subjectsOf(item), 0)
      : isErased(erasures ?? {}, subjectsOf(item), item.captured_at ?? null);
  const allowed = <Item extends Named>(items: Record<string, Item>): Record<string, Item> => {
    const entries = Object.entries(items).filter(([, item]) => !isCovered(item));
    return Object.fromEntries(entries.map(([key, { captured_at: _, ...item }]) => [key, item as Item]));
  };
  return { ...report, sender: allowed(sender), rejection: allowed(rejection) };
}
