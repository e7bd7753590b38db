import { type Command, Option } from "commander";
import type { Answer } from "../../../hook/system/http/answer.ts";
import { encodeQuery } from "../../../schema/address.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { explainAge } from "../../../schema/time.ts";
import { BatchSize } from "../../common/batches.ts";
import { Progress } from "../../common/progress.ts";
import { type ServerApi, TooHeavy } from "../../common/server-api.ts";
import { addConnectionOptions, type ConnectionOptions, connect } from "../connection.ts";
import { describeAmount } from "./amount.ts";
import { fileTarget, stdoutTarget } from "./export-target.ts";

/** The list's filters, by their names in the query string. The server checks their values. */
const FILTERS = {
  since: new Option("--since <time>", "from an ISO date or time, or 24h, 7d"),
  until: new Option("--until <time>", "up to such a time"),
  user: new Option("--user <email>", "only this user's"),
  agent: new Option("--agent <name>", "only this agent's"),
  project: new Option("--project <name>", "only this project's"),
  model: new Option("--model <name>", "only this model's"),
  status: new Option("--status <status>", "only complete, prompt_only or response_only"),
  conversation_id: new Option("--conversation-id <id>", "only this conversation"),
  generation_id: new Option("--generation-id <id>", "only this turn"),
  q: new Option("--search <words>", "only exchanges with all of these words"),
};

type ExportOptions = ConnectionOptions & { output?: string; full?: boolean } & Record<string, unknown>;

export function addExportCommand(program: Command): void {
  const command = addConnectionOptions(program.command("export"))
    .description("write a server's exchanges as NDJSON, one a line")
    .option("-o, --output <file>", "a file, which appears only when the export is whole (default: stdout)")
    .option(
      "--full",
      "a whole backup, with erasures, tokens' hashes, people and the audit; needs an admin token, and takes no filter",
    )
    .action(exportExchanges);
  for (const option of Object.values(FILTERS)) command.addOption(option);
}

async function exportExchanges(options: ExportOptions): Promise<void> {
  const { output = "-" } = options;
  if (output === "") throw new Error("--output is empty. Give a file's name.");
  // This comes first: a shell has already emptied the file that stdout goes to, so any later failure must mark it as
  // cut short.
  const target = output === "-" ? stdoutTarget() : await fileTarget(output);
  for (const age of ["since", "until"].flatMap((end) => explainAge(end, options[end]) ?? [])) console.error(age);
  const progress = new Progress();
  let lines = 0;
  let bytes = 0;
  for await (const page of exportPages(connect(options), readQuery(options), progress)) {
    await target.write(page);
    lines += page.split("\n").length - 1;
    bytes += Buffer.byteLength(page);
    progress.update(`Exporting: ${describeAmount(lines, bytes)}`);
  }
  await target.finish();
  progress.log(`Exported ${describeAmount(lines, bytes)}${output === "-" ? "" : ` to ${output}`}.`);
}

function readQuery(options: ExportOptions): URLSearchParams {
  const query = new URLSearchParams();
  for (const [name, option] of Object.entries(FILTERS)) {
    const value = (options[option.attributeName()] as string | undefined)?.trim();
    // An unset shell variable must not turn one user's export into everyone's.
    if (value === "") throw new Error(`${option.long} is empty. Give it a value, or leave it out.`);
    if (value === undefined) continue;
    if (options.full) throw new Error(`--full exports everything, so it cannot be used with ${option.long}.`);
    query.set(name, value);
  }
  if (options.full) query.set("full", "true");
  return query;
}

/** Each page is read whole before it is passed on, so that a retry never writes a line twice. */
async function* exportPages(api: ServerApi, first: URLSearchParams, progress: Progress): AsyncGenerator<string> {
  const size = new BatchSize("line");
  for (let query: URLSearchParams | null = first; query !== null; ) {
    const { headers, text } = await fetchPage(api, query, size, progress);
    const isWholePage = headers["content-type"]?.includes("ndjson") && (text === "" || text.endsWith("\n"));
    if (!isWholePage) throw api.strangeAnswer();
    yield text;
    const next = /<([^>]*)>\s*;\s*rel="?next\b/.exec(String(headers.link))?.[1];
    // Only the link's query is used, so the token goes to no other host, and a proxy's own address keeps working.
    query = next === undefined ? null : new URL(next, api.url).searchParams;
  }
}

async function fetchPage(api: ServerApi, query: URLSearchParams, size: BatchSize, progress: Progress): Promise<Answer> {
  for (;;) {
    if (size.items < LIMITS.importLines) query.set("limit", String(size.items));
    else query.delete("limit");
    try {
      const answer = await api.send({
        method: "GET",
        path: `/v1/export?${encodeQuery(query)}`,
        canShrink: size.items > 1,
      });
      size.noteSuccess();
      return answer;
    } catch (error) {
      if (!(error instanceof TooHeavy)) throw error;
      progress.log(`${error.message} ${size.shrinkBelow(size.items)}`);
    }
  }
}
