import { Problem } from "../../schema/problem.ts";
import type { Settings } from "../../schema/settings.ts";
import { SECOND } from "../../schema/time.ts";
import { configurationOf, locationOf } from "../settings.ts";
import type { DeferredErasure, Housekeeper, HousekeeperEnv, Progress } from "./housekeeper.ts";
import { isJurisdictionError, objectsIn, remote } from "./objects.ts";
import { Store } from "./store.ts";

const LONGEST_RETRY_SECONDS = 60;

export type StoreEnv = HousekeeperEnv & { HOUSEKEEPER: DurableObjectNamespace };

let opened: { settings: Settings; namespace: DurableObjectNamespace; store: Store } | undefined;

/**
 * The store, or a 503 while the first release's data is still being moved in. Once it is ready it stays so, and this
 * isolate asks no more. An `erasure` that meets the 503 is kept, and carried out before anything can be read.
 */
export async function openStore(env: StoreEnv, erasure?: DeferredErasure): Promise<Store> {
  const { settings } = configurationOf(env);
  const namespace = env.HOUSEKEEPER;
  if (opened?.settings === settings && opened.namespace === namespace) return opened.store;
  const housekeeper = remote<Housekeeper>(namespace, "housekeeper", locationOf(env));
  const { jurisdiction, upgrade } = await housekeeper.prepare(erasure).catch((error) => {
    if (!isJurisdictionError(error)) throw error;
    throw new Problem(
      "not_configured",
      "TURNLOG_JURISDICTION is one that Cloudflare refuses to this account. Set another, or none.",
    );
  });
  if (upgrade) throw upgradeProblem(upgrade, erasure !== undefined);
  if (jurisdiction !== (settings.TURNLOG_JURISDICTION ?? jurisdiction)) {
    const detail = `TURNLOG_JURISDICTION cannot change once there is data. Unset it, or set it to ${jurisdiction}.`;
    throw new Problem("not_configured", detail);
  }
  opened = { settings, namespace, store: new Store(objectsIn(env, jurisdiction), settings) };
  return opened.store;
}

function upgradeProblem({ rows, copied, emptied, elapsedMs }: Progress, isErasure: boolean): Problem {
  const [copies, checks] = [Math.min(copied, rows), Math.min(emptied, rows)];
  const remainingMs = (elapsedMs * (2 * rows - copies - checks)) / Math.max(copies + checks, rows / 50, 1);
  const detail =
    `The upgrade is moving the first release's data: ${copies} of ${rows} records are copied, and ${checks} verified. ` +
    (isErasure ? "This erasure is noted, and will be done before anything can be read." : "Events are still taken.");
  return new Problem(
    "unavailable",
    detail,
    Math.min(Math.max(1, Math.floor(remainingMs / 4 / SECOND)), LONGEST_RETRY_SECONDS),
  );
}
