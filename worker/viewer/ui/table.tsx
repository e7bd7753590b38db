import type { ComponentChildren, VNode } from "preact";
import { Time } from "./time.tsx";
import { useFirstRows } from "./use-first-rows.tsx";

const FIRST_ROWS = 10;

/** The column of a row's buttons, whose name is not shown. */
export const ACTIONS = "Actions";

type TableProps = { columns: string[]; rows: ComponentChildren[][]; none: string; firstRows?: number };

/** `none` is shown without rows. Each cell carries its column's name, which a phone shows as its label. */
export function Table({ columns, rows, none, firstRows = FIRST_ROWS }: TableProps): VNode {
  const [shown, toggle] = useFirstRows(rows, firstRows);
  if (rows.length === 0) return <p class="none">{none}</p>;
  return (
    <>
      <table class="records">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column === ACTIONS ? <span class="visually-hidden">{column}</span> : column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((cells, row) => (
            <tr key={row}>
              {columns.map((column, index) => (
                <td key={column} data-column={column}>
                  <div>{cells[index] ?? "–"}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {toggle}
    </>
  );
}

export function ago(at: string | null): VNode | null {
  return at === null ? null : <Time at={at} as="ago" />;
}

/** A cell with a line of smaller facts under it. */
export function stacked(first: VNode | string, ...below: (string | null | false)[]): VNode {
  return (
    <>
      {first}
      <small>{below.filter(Boolean).join(" · ")}</small>
    </>
  );
}
