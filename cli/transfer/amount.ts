import { counted } from "../../hook/wording.ts";

export function describeAmount(lines: number, bytes: number): string {
  return `${counted(lines, "line")} (${(bytes / 1e6).toFixed(1)} MB)`;
}
