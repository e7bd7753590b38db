// The laptop's single file. What hooks run comes first, and loads no more than it needs.
import { fileURLToPath } from "node:url";
import { homeAt } from "../../hook/system/home.ts";

const [task, agent = "", event = ""] = process.argv.slice(2);

if (task === "send") {
  const { runSender } = await import("../../hook/send/background.ts");
  await runSender(homeAt());
  // A proxy that never answered may still hold a socket open.
  process.exit();
} else if (task === "sync") {
  const { serveRounds } = await import("../../hook/send/sync-thread.ts");
  await serveRounds();
} else if (task === "capture") {
  const { captureInNode } = await import("../../hook/capture/in-node.ts");
  const reply = await captureInNode(homeAt(), agent, event);
  if (reply) process.stdout.on("error", () => {}).write(`${reply}\n`);
} else await runCommand();

/** Tests call it again, to run many commands in one process. */
export async function runCommand(): Promise<void> {
  const { Command } = await import("commander");
  const { VERSION } = await import("../../schema/version.ts");
  const { addLaptopCommands } = await import("./commands.ts");
  const { runProgram } = await import("../common/run-program.ts");
  const { OPERATOR_COMMANDS } = await import("../../hook/system/wording.ts");
  const program = new Command("turnlog").description("Sends this laptop's prompts and responses to turnlog.");
  addLaptopCommands(program.version(VERSION), fileURLToPath(import.meta.url));
  const scope = `This file has the laptop's commands, and none of the server's. ${OPERATOR_COMMANDS}`;
  program.addHelpText("after", `\n${scope}`).showHelpAfterError(scope);
  await runProgram(program);
}
