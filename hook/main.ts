import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { VERSION } from "../schema/version.ts";
import { addLaptopCommands } from "./commands.ts";
import { runProgram } from "./run-program.ts";

const program = new Command("turnlog").version(VERSION);
addLaptopCommands(program, fileURLToPath(import.meta.url));
await runProgram(program);
