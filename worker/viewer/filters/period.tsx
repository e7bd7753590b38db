import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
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
          <DayField label="First day" day={range.since} onChange={(day) => onChange({ since: day })} /> to{" "}
          <DayField label="Last day" day={range.until} onChange={(day) => onChange({ until: day })} />
        </span>
      ) : (
        range.since && range.until && <span>{dateRange(range.since, range.until)}</span>
      )}
    </>
  );
}

type DayProps = { label: string; day: string | undefined; onChange: (day: string) => void };

/** The page is drawn again as results come, so nothing is written into the field while it has the focus. */
function DayField({ label, day = "", onChange }: DayProps): VNode {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = day.slice(0, 10);
  }, [day]);
  return (
    <input
      ref={field}
      type="date"
      aria-label={label}
      max="9999-12-31"
      // On the way to a day, the field is empty at times, and its year passes through 0002, 0020 and 0202.
      onChange={({ currentTarget: { value } }) => /^[1-9]/.test(value) && onChange(value)}
      onBlur={({ currentTarget: { value } }) => value === "" && day !== "" && onChange("")}
    />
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
