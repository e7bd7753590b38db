import { counted } from "../../../hook/system/wording.ts";

export function describeAmount(lines: number, bytes: number): string {
  return `${counted(lines, "line")} (${(bytes / 1e6).toFixed(1)} MB)`;
}
