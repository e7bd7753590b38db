// Runs a bundle's commands one after another, each as if it had this process to itself. See warm-commands.ts.
import { pathToFileURL } from "node:url";

const [node, , bundle] = process.argv;
let program = null;
process.stdout.setMaxListeners(0);

process.on("message", async ({ args, cwd, env }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [node, bundle, ...args];
  // A command is over when a process of its own would exit: when nothing is left to wait for.
  process.channel.unref();
  process.once("beforeExit", () => {
    process.channel?.ref();
    for (const stream of [process.stdout, process.stderr]) stream.write(`\0exit ${process.exitCode ?? 0}\0`);
    process.exitCode = 0;
  });
  // Loading the bundle runs the first one.
  if (program) await program.runCommand();
  else program = await import(pathToFileURL(bundle).href);
});
