import type { ComponentChildren, VNode } from "preact";
import { useFirstRows } from "../ui/use-first-rows.tsx";

const FIRST_ROWS = 10;

type SectionProps = { id: string; title: string; about?: string; children: ComponentChildren };

export function Section({ id, title, about, children }: SectionProps): VNode {
  return (
    <section id={id} class="card section" aria-label={title} tabIndex={-1}>
      <h2>{title}</h2>
      {about && <p class="muted">{about}</p>}
      {children}
    </section>
  );
}

type TableProps = { columns: string[]; rows: ComponentChildren[][]; none: string };

/** Each cell carries its column's name, under which a phone shows it. */
export function Table({ columns, rows, none }: TableProps): VNode {
  const [shown, toggle] = useFirstRows(rows, FIRST_ROWS);
  if (rows.length === 0) return <p class="none">{none}</p>;
  return (
    <>
      <table class="records">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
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
