import type { VNode } from "preact";
import { addDays } from "../../../schema/time.ts";
import { type CurrentRoute, hrefOf, type Params } from "../route.ts";
import { dateRange } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { type Choice, Pill, type Unset } from "./pill.tsx";
import { localToday, rangeOf } from "./range.ts";

export type Periods = { unset: Unset; choices: Choice[] };

export const CALENDAR_PERIODS: Choice[] = [
  ["today", "Today"],
  ["yesterday", "Yesterday"],
  ["last-week", "Last week"],
  ["this-month", "This month"],
  ["last-month", "Last month"],
];

const CUSTOM = "custom";

type Props = { params: Params; periods: Periods; onChange: (changes: Params) => void };

export function Period({ params, periods, onChange }: Props): VNode {
  const { since, until } = params;
  const isCustom = Boolean(until) || /^\d{4}-/.test(since ?? "");
  const range = rangeOf(params);

  function choose(value: string): void {
    const today = localToday();
    if (value !== CUSTOM) onChange({ since: value, until: undefined });
    else onChange(range.until ? range : { since: addDays(today, -6), until: today });
  }

  function dayField(name: "since" | "until", label: string): VNode {
    // A year passes through 0002, 0020 and 0202 as it is typed.
    const change = (day: string): unknown => day.startsWith("0") || onChange({ [name]: day });
    return (
      <input
        type="date"
        aria-label={label}
        max="9999-12-31"
        value={range[name]?.slice(0, 10) ?? ""}
        onChange={(event) => change(event.currentTarget.value)}
      />
    );
  }

  return (
    <>
      <Pill
        label="Time"
        unset={periods.unset}
        value={isCustom ? CUSTOM : since}
        choices={[...periods.choices, [CUSTOM, "Between dates"]]}
        onChange={choose}
      />
      {isCustom ? (
        <span class="dates">
          {dayField("since", "First day")} to {dayField("until", "Last day")}
        </span>
      ) : (
        range.since && range.until && <span>{dateRange(range.since, range.until)}</span>
      )}
    </>
  );
}

export function ReversedDates({ route }: { route: CurrentRoute }): VNode {
  const { since, until } = route.params;
  return (
    <Empty icon="warning" title="The first day is after the last">
      <a class="button" href={hrefOf({ ...route, params: { ...route.params, since: until, until: since } })}>
        Swap the dates
      </a>
    </Empty>
  );
}
