/** A normalized path and each folder above it, the nearest first. */
export function withParents(path: string): string[] {
  const parts = path.split("/");
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("/") || "/");
}
