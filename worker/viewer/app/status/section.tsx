import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { whole } from "../ui/format.ts";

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
  const [isUnfolded, setUnfolded] = useState(false);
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
          {rows.slice(0, isUnfolded ? undefined : FIRST_ROWS).map((cells, row) => (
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
      {rows.length > FIRST_ROWS && (
        <button type="button" class="button" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          {isUnfolded ? "Show fewer" : `Show all ${whole(rows.length)}`}
        </button>
      )}
    </>
  );
}
