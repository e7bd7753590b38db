import { type Command, Option } from "commander";
import { addConnectionOptions, type ConnectionOptions, connect } from "../api/connection.ts";
import type { ServerApi } from "../api/server-api.ts";
import { fileTarget, stdoutTarget } from "./export-target.ts";
import { describeAmount, Progress } from "./progress.ts";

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

type ExportOptions = ConnectionOptions & { output?: string } & Record<string, string | undefined>;

export function addExportCommand(program: Command): void {
  const command = addConnectionOptions(program.command("export"))
    .description("write a server's exchanges as NDJSON, one a line")
    .option("-o, --output <file>", "a file, which appears only when the export is whole (default: stdout)")
    .action(exportExchanges);
  for (const option of Object.values(FILTERS)) command.addOption(option);
}

async function exportExchanges(options: ExportOptions): Promise<void> {
  const { output = "-" } = options;
  if (output === "") throw new Error("--output is empty. Give a file's name.");
  // First of all, since a shell has already emptied the file that stdout goes to.
  const target = output === "-" ? stdoutTarget() : await fileTarget(output);
  const progress = new Progress();
  let lines = 0;
  let bytes = 0;
  for await (const page of exportPages(connect(options), readFilters(options))) {
    await target.write(page);
    lines += page.split("\n").length - 1;
    bytes += Buffer.byteLength(page);
    progress.show(`Exporting: ${describeAmount(lines, bytes)}`);
  }
  await target.finish();
  progress.log(`Exported ${describeAmount(lines, bytes)}${output === "-" ? "" : ` to ${output}`}.`);
}

function readFilters(options: ExportOptions): URLSearchParams {
  const query = new URLSearchParams();
  for (const [name, option] of Object.entries(FILTERS)) {
    const value = options[option.attributeName()]?.trim();
    // An unset shell variable must not turn one user's export into everyone's.
    if (value === "") throw new Error(`${option.long} is empty. Give it a value, or leave it out.`);
    if (value !== undefined) query.set(name, value);
  }
  return query;
}

/** Each page is read whole before it is passed on, so that a retry never writes a line twice. */
async function* exportPages(api: ServerApi, filters: URLSearchParams): AsyncGenerator<string> {
  for (let query: string | null = `?${filters}`; query !== null; ) {
    const { headers, text } = await api.send({ method: "GET", path: `/v1/export${query}` });
    const isWholePage = headers["content-type"]?.includes("ndjson") && (text === "" || text.endsWith("\n"));
    if (!isWholePage) throw api.strangeAnswer();
    yield text;
    const next = /<([^>]*)>\s*;\s*rel="?next\b/.exec(String(headers.link))?.[1];
    // Only the link's query is used, so the token goes to no other host, and a proxy's own address keeps working.
    query = next === undefined ? null : new URL(next, api.url).search;
  }
}
