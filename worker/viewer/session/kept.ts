// What the browser keeps for the viewer. A browser that blocks storage throws on any use, and then nothing is kept.

type Name = "token" | "theme";

export function readKept(name: Name): string | null {
  try {
    return sessionStorage.getItem(`turnlog.${name}`) ?? localStorage.getItem(`turnlog.${name}`);
  } catch {
    return null;
  }
}

export function keep(name: Name, value: string, scope: "tab" | "device"): void {
  forget(name);
  try {
    (scope === "tab" ? sessionStorage : localStorage).setItem(`turnlog.${name}`, value);
  } catch {}
}

export function forget(name: Name): void {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(`turnlog.${name}`);
  } catch {}
}
