import { type Command, InvalidArgumentError } from "commander";
import { parseServerUrl } from "../../../hook/system/http/server-url.ts";
import { newSecret } from "../../../schema/secret.ts";
import { SETTING_NAMES } from "../../../schema/settings.ts";
import { ServerApi } from "../../common/server-api.ts";
import { continueOnModernNode } from "../../package-root.ts";
import { installLine, signInSteps } from "../install-line.ts";
import { createToken } from "../token/requests.ts";
import { changeSettings, logInAndListDatabases, readBindings, uploadWorker } from "./account.ts";
import { waitUntilHealthy } from "./health.ts";
import { planDeploy } from "./plan.ts";
import { readSettingChanges, type SettingOptions, unnamedSettings } from "./setting-changes.ts";
import { stageWorker, withBindings } from "./worker-config.ts";
import { isWorkersDevOn } from "./workers-dev.ts";
import { Wrangler } from "./wrangler.ts";

type DeployOptions = SettingOptions & { name?: string; url?: string; wait: number };

const PLACING_SETTINGS = ["TURNLOG_JURISDICTION", "TURNLOG_REGION"];

export function addDeployCommand(program: Command): void {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  program
    .command("deploy")
    .description("deploy the Worker to your Cloudflare account, or upgrade it")
    .option("--set <NAME[=VALUE]>", "change a setting; a bare NAME takes its value from the environment", collect)
    .option("--unset <NAME>", "put a setting back to its default", collect)
    .option("--rotate-admin-token", "replace the admin token with a new one")
    .option("--name <name>", "the Worker's name (default: turnlog)", readWorkerName)
    .option("--url <url>", "your own domain for it, at which to check its health (default: its workers.dev address)")
    .option("--wait <seconds>", "how long the Worker may take to become healthy", readSeconds, 180)
    .addHelpText("after", `\nWhat no flag names is kept. The settings:\n  ${SETTING_NAMES.join("\n  ")}`)
    .action(deploy);
}

async function deploy(options: DeployOptions): Promise<void> {
  const wanted = readSettingChanges(options, process.env);
  const ownUrl = options.url === undefined ? null : parseServerUrl(options.url);
  await continueOnModernNode();
  for (const name of unnamedSettings(wanted, process.env)) {
    console.error(`${name} is in the environment, and is not deployed without --set ${name}.`);
  }
  const wrangler = new Wrangler();
  const config = stageWorker(wrangler.folder, options.name);
  wrangler.configure(config);

  console.error("Reading the Cloudflare account");
  const databases = await logInAndListDatabases(wrangler);
  const live = await readBindings(wrangler);
  const plan = planDeploy(config, databases, live, wanted);

  // A workers.dev address that the operator switched off stays off. But without an admin token the first deploy never
  // finished, so nobody has made that choice.
  const workers_dev = config.workers_dev && (!plan.hasAdminToken || (await isWorkersDevOn(wrangler, config.name)));

  wrangler.configure(withBindings({ ...config, workers_dev }, plan.database, live ?? []));
  const placing = Object.entries(plan.changes).filter(([name, value]) => PLACING_SETTINGS.includes(name) && value);
  if (live && placing.length > 0) {
    // Before the upload, since the new Worker begins to move the data at its first request.
    console.error(
      `Placing the store by ${placing.map((pair) => pair.join("=")).join(" and ")}. What is stored does not move.`,
    );
    await changeSettings(wrangler, Object.fromEntries(placing));
  }
  console.error(`Uploading the Worker ${config.name}`);
  const workersDevUrl = await uploadWorker(wrangler);
  const url = ownUrl ?? workersDevUrl;

  const needsToken = !wanted.TURNLOG_ADMIN_TOKEN && (options.rotateAdminToken || !plan.hasAdminToken);
  const madeToken = needsToken ? await announceAdminToken() : null;
  const changes = { ...plan.changes, ...(madeToken && { TURNLOG_ADMIN_TOKEN: madeToken }) };
  if (Object.keys(changes).length > 0) {
    console.error(`Changing ${Object.keys(changes).join(", ")}`);
    await changeSettings(wrangler, changes);
  }
  if (url === null) {
    return console.log(
      "turnlog is deployed. Its workers.dev address stays off, so its health was not checked: --url does that.",
    );
  }
  console.error(`Waiting for ${url}/health`);
  await waitUntilHealthy(url, changes.TURNLOG_ADMIN_TOKEN ?? null, options.wait);

  console.log(`turnlog is deployed.

  URL       ${url}
  Settings  ${plan.settingNames.join(", ") || "the defaults"}
`);
  if (plan.settingNames.includes("TURNLOG_OIDC_ISSUER")) return console.log(signInSteps(url));
  // An operator who gives the admin token is often a pipeline, whose log must show no token at all.
  console.log(await nextSteps(url, plan.hasAdminToken ? null : madeToken));
}

/**
 * The token is printed before Cloudflare gets it, so that a later failure cannot leave one in force that nobody has
 * seen.
 */
async function announceAdminToken(): Promise<string> {
  const token = newSecret();
  const text = `\nThe new admin token, shown this once. Keep it in a password manager:\n  ${token}\n\n`;
  await new Promise<void>((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(error) : resolve()));
  });
  return token;
}

async function nextSteps(url: string, firstAdminToken: string | null): Promise<string> {
  if (firstAdminToken) {
    const api = new ServerApi({ url, token: firstAdminToken });
    const minted = await createToken(api, { name: "laptops", scope: "ingest" }).catch((error: Error) => {
      console.error(`No token was made for the laptops. ${error.message}`);
    });
    if (minted) return `On each laptop, with this token that can only write:\n  ${installLine(url, minted.token)}`;
  }
  return `To add a laptop, put the admin token in TURNLOG_TOKEN, and make a token that can only write:
  turnlog token create laptops --url ${url}
Then, on the laptop:
  ${installLine(url, "TOKEN")}`;
}

function readWorkerName(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("Use up to 63 lower-case letters, digits and inner hyphens.");
}

function readSeconds(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Use a whole number of seconds.");
}
