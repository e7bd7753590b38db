import type { Command } from "commander";
import { shellWord } from "../../../hook/system/shell.ts";
import { readSettings, type Settings } from "../../../schema/settings.ts";
import { assertSignInSettings } from "../../../schema/sign-in-settings.ts";
import { readWebhookKey } from "../../../schema/webhook-secret.ts";
import { continueOnModernNode, isCheckout, packagePath } from "../../package-root.ts";
import { fillDemo } from "../demo/fill.ts";
import { DEMO_SETTINGS } from "../demo/prices.ts";
import { installLine, signInSteps } from "../install-line.ts";
import { startLocalWorker } from "./local-worker.ts";
import { assertPortFree, readPort } from "./port.ts";
import { settingsFromEnvironment } from "./settings.ts";
import { claimStateDir, keptAdminToken, stateDirPath } from "./state-dir.ts";

const DEMO_STEPS = "Open the URL in a browser, and sign in with the token. Every turn there is synthetic.";

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("run the Worker on this machine, with no Cloudflare account")
    .option("--demo", "use a separate store, filled with synthetic turns")
    .addHelpText("after", "\nReads PORT (8787), TURNLOG_STATE_DIR and the TURNLOG_ settings from the environment.")
    .action(serve);
}

async function serve({ demo = false }: { demo?: boolean }): Promise<void> {
  await continueOnModernNode();
  const port = readPort(process.env.PORT);
  await assertPortFree(port);
  const stateDir = stateDirPath(demo);
  await claimStateDir(stateDir, port);

  const given = settingsFromEnvironment();
  const token = given.TURNLOG_ADMIN_TOKEN?.trim() ?? keptAdminToken(stateDir);
  // Synthetic turns must not reach a team's real targets, nor be too old to keep.
  const settings = { ...(demo ? DEMO_SETTINGS : given), TURNLOG_ADMIN_TOKEN: token };
  const read = readSettings(settings);
  const signIn = checkSignIn(read);
  const { key, flaw } = readWebhookKey(read);
  if (flaw) console.error(key ? flaw : `Nothing reaches the webhook: ${flaw}`);

  const { url } = await startLocalWorker({ configPath: packagePath("wrangler.toml"), port, stateDir, settings });
  if (demo) await fillDemo(url, token);
  const steps = signIn ? signInSteps(url) : nextSteps(url, token);
  console.log(`
turnlog is running. Ctrl+C stops it.

  URL    ${url}
  Token  ${token}
  Data   ${stateDir}

${demo ? DEMO_STEPS : steps}
`);
}

/** Whether people can sign in. A mistake in those settings is only printed, since the server still takes events. */
function checkSignIn(settings: Settings): boolean {
  try {
    assertSignInSettings(settings);
    return settings.TURNLOG_OIDC_ISSUER !== undefined;
  } catch (error) {
    console.error(`Nobody can sign in: ${(error as Error).message}`);
    return false;
  }
}

function nextSteps(url: string, token: string): string {
  return `This server lasts as long as this terminal. For your own history, use "${isCheckout() ? "npm run" : "turnlog"} setup" instead.

To try this one, install the hook in another terminal:
  ${installLine(url, token)}

Then give your agent a prompt, and open the URL in a browser, or:
  curl -H ${shellWord(`Authorization: Bearer ${token}`)} ${url}/v1/exchanges`;
}
