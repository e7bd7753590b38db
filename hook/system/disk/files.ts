import fs from "node:fs";
import { basename, dirname, join } from "node:path";

/** Some file systems round a file's times by this much. */
export const FILE_TIME_RESOLUTION_MS = 2000;

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Null when the file is not there, which other processes can bring about at any moment. */
export function unlessMissing<Result>(work: () => Result): Result | null {
  try {
    return work();
  } catch (error) {
    if (errorCode(error) === "ENOENT") return null;
    throw error;
  }
}

export function readText(path: string): string | null {
  return unlessMissing(() => fs.readFileSync(path, "utf8"));
}

export function readIfPossible(path: string): Buffer | null {
  try {
    return fs.readFileSync(path);
  } catch {
    return null;
  }
}

/** Undefined for a file that is missing, unreadable or damaged. */
export function readJson(path: string): unknown {
  try {
    return JSON.parse(fs.readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

/** For bookkeeping that may be lost. On a full disk, sending is what frees space, so no such write may stop it. */
export function tryToWrite(write: () => void): boolean {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}

export function removeFile(path: string): void {
  unlessMissing(() => fs.unlinkSync(path));
}

export function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It is gone, or in use.
  }
}

export function makePrivateDir(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** A reader sees the old content or the new, and so does the next boot unless `isDurable` is off. */
export function replaceFile(path: string, content: string | Uint8Array, { mode = 0o600, isDurable = true } = {}): void {
  const draft = `${path}.${process.pid}.draft`;
  try {
    fs.writeFileSync(draft, content, { mode, flush: isDurable });
    fs.chmodSync(draft, mode);
    fs.renameSync(draft, path);
  } catch (error) {
    removeFile(draft);
    throw error;
  }
}

export function asJsonFile(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** A folder's names one by one, so that a large folder costs no memory. */
export function* namesIn(path: string): Generator<string> {
  const folder = unlessMissing(() => fs.opendirSync(path, { bufferSize: 512 }));
  if (!folder) return;
  try {
    for (let entry = folder.readSync(); entry; entry = folder.readSync()) yield entry.name;
  } finally {
    folder.closeSync();
  }
}

/** Empty for a folder that is missing or cannot be read. */
export function listFolder(path: string): fs.Dirent[] {
  try {
    return fs.readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function isFolder(path: string): boolean {
  try {
    return fs.statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The path with its links followed, or as it is when that cannot be done. */
export function followLinks(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}

/** Follows links as far as the path exists, for a file that may have been deleted. */
export function realPath(path: string): string {
  if (fs.existsSync(path) || dirname(path) === path) return followLinks(path);
  return join(realPath(dirname(path)), basename(path));
}
