import type { Command } from "commander";

/** Adds the laptop's commands. `bundlePath` is the single file that `install` copies to the laptop. */
export function addLaptopCommands(_program: Command, _bundlePath: string): void {}
