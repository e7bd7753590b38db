import { createReadStream } from "node:fs";
import type { Command } from "commander";
import { type ImportResult, importResultSchema } from "../../../schema/api/outcomes.ts";
import { inBatches, sendBatches } from "../../common/batches.ts";
import { Progress } from "../../common/progress.ts";
import { ApiFailure, type ServerApi } from "../../common/server-api.ts";
import { addConnectionOptions, type ConnectionOptions, connect } from "../connection.ts";
import { describeAmount } from "./amount.ts";
import { CUT_SHORT_LINE } from "./export-target.ts";
import { BadLine, type Line, readLines } from "./read-lines.ts";

export function addImportCommand(program: Command): void {
  addConnectionOptions(program.command("import"))
    .description("merge an export into a server; it can be repeated")
    .argument("[file]", "NDJSON, one exchange a line (default: stdin)")
    .action(importFile);
}

async function importFile(file: string | undefined, options: ConnectionOptions): Promise<void> {
  if (file === undefined && process.stdin.isTTY) throw new Error("Name the file to import, or pipe it in.");
  const path = file === undefined || file === "-" ? null : file;
  const api = connect(options);
  const progress = new Progress();
  const totals: ImportResult = { imported: 0, unchanged: 0, erased: 0, expired: 0 };
  const done = { lines: 0, bytes: 0, lastNumber: 0 };
  const stored = sendBatches(inBatches(readLines(readChunks(path))), {
    noun: "line",
    send: (batch) => importBatch(api, batch),
    log: (text) => progress.log(text),
  });
  try {
    for await (const { batch, result } of stored) {
      for (const outcome of importResultSchema.keyof().options) totals[outcome] += result[outcome];
      done.lines += batch.length;
      done.bytes += batch.reduce((sum, { text }) => sum + Buffer.byteLength(text) + 1, 0);
      done.lastNumber = batch.at(-1)?.number ?? 0;
      progress.update(`Importing: ${describeAmount(done.lines, done.bytes)}`);
    }
  } catch (error) {
    const place = error instanceof BadLine ? `Line ${error.number} of ${path ?? "the input"}: ` : "";
    const state =
      done.lastNumber > 0 ? ` Lines 1 to ${done.lastNumber} are in; importing them again does no harm.` : "";
    throw new Error(`${place}${(error as Error).message}${state}`);
  }
  const amount = done.lines > 0 ? describeAmount(done.lines, done.bytes) : `nothing: ${path ?? "the input"} is empty`;
  progress.log(`Read ${amount}.`);
  console.log(
    Object.entries(totals)
      .map(([outcome, count]) => `${count} ${outcome}`)
      .join(", "),
  );
}

async function* readChunks(path: string | null): AsyncGenerator<Buffer> {
  try {
    yield* path === null ? process.stdin : createReadStream(path);
  } catch (error) {
    throw new Error(`Cannot read ${path ?? "the input"} (${(error as NodeJS.ErrnoException).code}).`);
  }
}

async function importBatch(api: ServerApi, batch: Line[]): Promise<ImportResult> {
  const cutShort = batch.find(({ text }) => text.endsWith(CUT_SHORT_LINE));
  if (cutShort) {
    throw new BadLine(cutShort.number, "The export failed here. Export again, or delete this line to import the part.");
  }
  const [first] = batch;
  if (first && /^(\[|\{$)/.test(first.text)) {
    const command = first.text === "{" ? "jq -c ." : "jq -c '.[]'";
    throw new BadLine(first.number, `This is JSON, but not one exchange a line. Pass the file through ${command}`);
  }
  try {
    const body = batch.map(({ text }) => text).join("\n");
    const request = { method: "POST", path: "/v1/import", body, contentType: "application/x-ndjson" };
    return api.read(await api.send({ ...request, canShrink: batch.length > 1 }), importResultSchema);
  } catch (error) {
    if (first && error instanceof ApiFailure && error.isTooHeavy) throw new BadLine(first.number, error.message);
    const [, position, cause = ""] = (error instanceof ApiFailure && /^Line (\d+): (.*)/s.exec(error.message)) || [];
    const line = batch[Number(position) - 1];
    throw line ? new BadLine(line.number, cause) : error;
  }
}
