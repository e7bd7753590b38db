import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

/** Where one user's files are. Later releases must read them as this one writes them. */
export type Home = {
  user: string;
  root: string;
  /** The URL, the hook's token, the options and the proxy settings. */
  config: string;
  /** The reading token that `login` saved. */
  login: string;
  /** It exists while capture is paused. */
  paused: string;
  /** The pauses that have ended: see pauses.ts. */
  pauses: string;
  /** The hook, which the registered command sources. */
  script: string;
  /** `turnlog`, which finds a Node and runs `bundle` or `rulesProgram`. */
  launcher: string;
  bundle: string;
  rulesProgram: string;
  /** What turnlog's plugins load into their agents. */
  pluginsProgram: string;
  /** The Node that ran them last. */
  nodePath: string;
  /** A spool for each server: see spool/layout.ts. */
  spools: string;
  /** Loop rules, with the task of a running `until`. */
  loops: string;
  senderLock: string;
  senderPid: string;
  /** Held by a command that needs the spool to itself. */
  commandLock: string;
  /** The local server, but for its data: see local-server.ts. */
  server: Record<"root" | "record" | "program" | "compileCache" | "ready" | "startLock" | "log", string>;
};

export function homeAt(userHome: string = defaultUserHome()): Home {
  const user = resolve(userHome);
  const root = join(user, ".turnlog");
  return {
    user,
    root,
    config: join(root, "config.json"),
    login: join(root, "login.json"),
    paused: join(root, "paused"),
    pauses: join(root, "pauses"),
    script: join(root, "bin", "hook.sh"),
    launcher: join(root, "bin", "turnlog"),
    bundle: join(root, "bin", "turnlog.mjs"),
    rulesProgram: join(root, "bin", "rules.cjs"),
    pluginsProgram: join(root, "bin", "plugins.cjs"),
    nodePath: join(root, "node-path"),
    spools: join(root, "spool"),
    loops: join(root, "loops"),
    senderLock: join(root, "sender.lock"),
    senderPid: join(root, "sender.pid"),
    commandLock: join(root, "command.lock"),
    server: {
      root: join(root, "server"),
      record: join(root, "server", "server.json"),
      program: join(root, "server", "program"),
      compileCache: join(root, "server", "program", "compile-cache"),
      ready: join(root, "server", "ready"),
      startLock: join(root, "server", "start.lock"),
      log: join(root, "server", "log"),
    },
  };
}

/** An installed copy serves the home that it lies in, whatever `HOME` an agent gives its hooks. */
function defaultUserHome(): string {
  const root = dirname(dirname(resolve(process.argv[1] ?? "")));
  return basename(root) === ".turnlog" ? dirname(root) : homedir();
}
