import type { VNode } from "preact";
import type { Totals } from "../../../schema/api/totals.ts";
import { addSums } from "../../../schema/sums.ts";
import { counted } from "../ui/format.ts";

/** What the cost is, and what the figures leave out. */
export function CostNote({ totals: { groups, unpriced_models } }: { totals: Totals }): VNode {
  const { unpriced, without_usage: withoutUsage, cost_source } = addSums(groups);
  return (
    <p class="cost-note">
      Cost is an estimate at list prices, not your bill.
      {(cost_source ?? "list") !== "list" &&
        " In a figure with *, the agent's own stands in where a model has no price."}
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
