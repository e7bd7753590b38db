import { oneLine } from "../../hook/system/wording.ts";

/** Rows as lines of aligned columns, fit for a terminal. Columns from `firstNumber` on are aligned to the right. */
export function tableLines(rows: readonly (readonly string[])[], firstNumber = Number.POSITIVE_INFINITY): string[] {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string =>
    cell[column < firstNumber ? "padEnd" : "padStart"](widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}
