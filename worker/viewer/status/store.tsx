import type { VNode } from "preact";
import type { Status } from "../../../schema/api/status.ts";
import { Bar } from "../ui/badge.tsx";
import { bytes, counted, whole } from "../ui/format.ts";
import { Section } from "../ui/section.tsx";
import { isFilling } from "./findings.ts";

type Facts = NonNullable<Status["store"]>;

export function Store({ store }: { store: Status["store"] }): VNode {
  if (!store) {
    return (
      <Section id="store" title="Store">
        <p class="none">The store does not answer. Events are still accepted, and are written once it is back.</p>
      </Section>
    );
  }
  const figures = [
    ["Used", bytes(store.size_bytes)],
    ["Limit set", bytes(store.limit_bytes)],
    ["Limit reached in", fullIn(store)],
    ["Volumes", whole(store.volumes)],
    ["Exchanges", whole(store.exchanges)],
    ["Daily average", whole(Math.ceil(store.exchanges_per_day))],
    ["Retention", store.retention_days === null ? "Unlimited" : counted(store.retention_days, "day")],
  ];
  return (
    <Section
      id="store"
      title="Store"
      about="The limit is the setting TURNLOG_STORE_LIMIT_MB. It only warns: turnlog refuses nothing past it."
    >
      <div class={isFilling(store) ? "gauge is-filling" : "gauge"}>
        <Bar share={store.size_bytes / store.limit_bytes} />
      </div>
      <dl class="figures">
        {figures.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function fullIn({ days_until_full: days, size_bytes, limit_bytes }: Facts): string {
  if (size_bytes >= limit_bytes) return "Passed";
  if (days === null) return "Not filling up";
  if (days < 1) return "Under a day";
  if (days > 3650) return "Over 10 years";
  return days > 730 ? `${whole(days / 365)} years` : counted(Math.floor(days), "day");
}
