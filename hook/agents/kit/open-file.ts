// Opens the files of an agent's history, which can be anything: a link, a FIFO, or compressed.
import fs from "node:fs";

/** `size` is as it was at opening. Reading stops there, however fast the agent writes. */
export type OpenFile = {
  size: number;
  modifiedAt: number;
  /** Fills `into` from a position, and returns how many bytes there were. */
  read(into: Buffer, position: number): number;
};

const SMALL_FILE_BYTES = 1024 * 1024;
/** More than one of zstd's blocks, which is the least that can be unpacked. */
const COMPRESSED_HEAD_BYTES = 160 * 1024;

/** Node has zstd from version 22.15. Loading it at the top would slow every hook that runs in Node. */
export function loadZstd(): typeof import("node:zlib").zstdDecompressSync | undefined {
  return process.getBuiltinModule?.("node:zlib").zstdDecompressSync;
}

/** Throws for a link, and for anything but a regular file, without waiting on a FIFO. */
export function withOpenFile<Result>(path: string, work: (file: OpenFile) => Result, packedBytes = Infinity): Result {
  const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = fs.constants;
  const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile()) throw new Error("not a regular file");
    const read: OpenFile["read"] = (into, position) => fs.readSync(fd, into, 0, into.length, position);
    const file = { size: stats.size, modifiedAt: stats.mtimeMs, read };
    return work(path.endsWith(".zst") ? unpack(file, packedBytes) : file);
  } finally {
    fs.closeSync(fd);
  }
}

/** A file's first bytes as text. Empty if it cannot be read. */
export function readHead(path: string, bytes: number = SMALL_FILE_BYTES): string {
  try {
    return withOpenFile(path, (file) => headOf(file, bytes).toString(), COMPRESSED_HEAD_BYTES);
  } catch {
    return "";
  }
}

function headOf(file: OpenFile, bytes: number): Buffer {
  const head = Buffer.allocUnsafe(Math.min(file.size, bytes));
  return head.subarray(0, file.read(head, 0));
}

function unpack(file: OpenFile, packedBytes: number): OpenFile {
  const { zstdDecompressSync, constants } = process.getBuiltinModule("node:zlib");
  const bytes = zstdDecompressSync(headOf(file, packedBytes), { finishFlush: constants.ZSTD_e_flush });
  const read: OpenFile["read"] = (into, position) => bytes.subarray(position).copy(into);
  return { ...file, size: bytes.length, read };
}
