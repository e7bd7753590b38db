import type { ComponentChildren, VNode } from "preact";
import { Time } from "../ui/time.tsx";
import { useFirstRows } from "../ui/use-first-rows.tsx";

const FIRST_ROWS = 10;

/** The column of a row's buttons, whose name is not shown. */
export const ACTIONS = "Actions";

type SectionProps = {
  id: string;
  title: string;
  about?: string;
  action?: ComponentChildren;
  children: ComponentChildren;
};

export function Section({ id, title, about, action, children }: SectionProps): VNode {
  return (
    <section id={id} class="card section" aria-label={title} tabIndex={-1}>
      <div class="section-head">
        <div>
          <h2>{title}</h2>
          {about && <p class="muted">{about}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

type TableProps = { columns: string[]; rows: ComponentChildren[][]; none: string; firstRows?: number };

/** Each cell carries its column's name, under which a phone shows it. */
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
