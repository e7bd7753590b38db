import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

/** Where one user's files are. docs/hook.md describes each. */
export type Home = Record<
  | "user"
  | "root"
  | "config"
  | "login"
  | "paused"
  | "script"
  | "launcher"
  | "bundle"
  | "rulesProgram"
  | "nodePath"
  | "spools"
  | "loops"
  | "senderLock"
  | "senderPid"
  | "commandLock",
  string
>;

export function homeAt(userHome: string = defaultUserHome()): Home {
  const user = resolve(userHome);
  const root = join(user, ".turnlog");
  return {
    user,
    root,
    config: join(root, "config.json"),
    login: join(root, "login.json"),
    paused: join(root, "paused"),
    script: join(root, "bin", "hook.sh"),
    launcher: join(root, "bin", "turnlog"),
    bundle: join(root, "bin", "turnlog.mjs"),
    rulesProgram: join(root, "bin", "rules.cjs"),
    nodePath: join(root, "node-path"),
    spools: join(root, "spool"),
    loops: join(root, "loops"),
    senderLock: join(root, "sender.lock"),
    senderPid: join(root, "sender.pid"),
    commandLock: join(root, "command.lock"),
  };
}

/** An installed copy serves the home that it lies in, whatever `HOME` an agent gives its hooks. */
function defaultUserHome(): string {
  const root = dirname(dirname(resolve(process.argv[1] ?? "")));
  return basename(root) === ".turnlog" ? dirname(root) : homedir();
}
