// What the browser keeps for the viewer. A browser that blocks storage throws on any use, and then nothing is kept.

type Name = "token" | "theme" | "signedOut" | "viewOwner";
export type Place = "tab" | "device";

function storageOf(place: Place): Storage {
  return place === "tab" ? sessionStorage : localStorage;
}

export function readKept(name: Name, place: Place): string | null {
  try {
    return storageOf(place).getItem(`turnlog.${name}`);
  } catch {
    return null;
  }
}

/** Null forgets it. */
export function keep(name: Name, value: string | null, place: Place): void {
  try {
    if (value === null) storageOf(place).removeItem(`turnlog.${name}`);
    else storageOf(place).setItem(`turnlog.${name}`, value);
  } catch {}
}
