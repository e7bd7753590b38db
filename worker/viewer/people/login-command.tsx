import type { VNode } from "preact";
import { Command } from "../ui/command.tsx";

export function LoginCommand(): VNode {
  const url = location.origin;
  return (
    <Command
      text={`curl -fsSO ${url}/turnlog.mjs && node turnlog.mjs login --url ${url}`}
      label="Copy the login command"
    />
  );
}
