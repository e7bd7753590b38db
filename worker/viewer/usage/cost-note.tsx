import type { VNode } from "preact";
import type { Totals } from "../../../schema/api/totals.ts";
import { counted } from "../ui/format.ts";

/** What the cost is, and what the figures leave out. */
export function CostNote({ totals: { groups, unpriced_models } }: { totals: Totals }): VNode {
  const sum = (name: "unpriced" | "without_usage"): number => groups.reduce((total, group) => total + group[name], 0);
  const [unpriced, withoutUsage] = [sum("unpriced"), sum("without_usage")];
  return (
    <p class="cost-note">
      Cost is an estimate at list prices, not your bill.
      {unpriced + withoutUsage > 0 && " A figure with + leaves out what is unknown."}
      {withoutUsage > 0 && ` No tokens were reported for ${counted(withoutUsage, "exchange")}.`}
      {unpriced > 0 && (
        <>
          {" "}
          There is no price for {counted(unpriced, "exchange")} of{" "}
          <strong>{unpriced_models.map((model) => model ?? "an unnamed model").join(", ")}</strong>.
          {unpriced_models.some(Boolean) && (
            <>
              {" "}
              The server's <code>TURNLOG_PRICES</code> setting can add one.
            </>
          )}
        </>
      )}
    </p>
  );
}
