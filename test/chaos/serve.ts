// `turnlog serve` for faulty-worker.js, as a process that can be killed.
import { join } from "node:path";
import { startLocalWorker } from "../../cli/server/serve/local-worker.ts";
import { pickSettings } from "../../schema/settings.ts";
import { wrapWorker } from "../support/wrap-worker.ts";

const stateDir = process.env.TURNLOG_STATE_DIR;
const configPath = await wrapWorker("test/chaos/faulty-worker.js", join(stateDir, "wrapped"));
await startLocalWorker({ configPath, port: Number(process.env.PORT), stateDir, settings: pickSettings(process.env) });
console.log("turnlog is running");
