import { SETTING_NAMES, type SettingName } from "../../../schema/settings.ts";
import type { WorkerConfig } from "../wrangler-config.ts";
import type { Binding, Database } from "./account.ts";
import { assertSettingsAgree, type SettingChanges } from "./setting-changes.ts";

export type Plan = {
  /** The first release's database, whose data the Worker moves into its store. Null if there is none. */
  database: Database | null;
  changes: SettingChanges;
  hasAdminToken: boolean;
  /** The settings that the Worker will have, besides the admin token. */
  settingNames: SettingName[];
};

/** Decides what a deploy will do, and throws for anything that should stop it, before the account is changed. */
export function planDeploy(
  config: WorkerConfig,
  databases: Database[],
  live: Binding[] | null,
  asked: SettingChanges,
): Plan {
  const bindingNamed = (name: string): Binding | undefined => live?.find((binding) => binding.name === name);
  if (live && !config.durable_objects.bindings.some(({ name }) => bindingNamed(name))) {
    throw new Error(`The account has a Worker named ${config.name} that is not turnlog. Choose another --name.`);
  }
  const database = chooseDatabase(config.name, databases, bindingNamed(config.d1_databases[0].binding));
  const wanted = withJurisdictionOf(database, asked, bindingNamed("TURNLOG_JURISDICTION") !== undefined);
  const variable = Object.keys(wanted).find((name) => (bindingNamed(name)?.type ?? "secret_text") !== "secret_text");
  if (variable) {
    throw new Error(`${variable} was set as a plain variable in Cloudflare's dashboard. Change or remove it there.`);
  }
  assertSettingsAgree(wanted, live?.map(({ name }) => name) ?? []);

  const isPresent = (name: SettingName): boolean => (name in wanted ? wanted[name] !== null : !!bindingNamed(name));
  return {
    database,
    changes: Object.fromEntries(Object.entries(wanted).filter(([name, value]) => value !== null || bindingNamed(name))),
    hasAdminToken: !!bindingNamed("TURNLOG_ADMIN_TOKEN"),
    settingNames: SETTING_NAMES.filter((name) => name !== "TURNLOG_ADMIN_TOKEN" && isPresent(name)),
  };
}

/** The database that the Worker is bound to, whatever its name. Without one, the one named like the Worker. */
function chooseDatabase(workerName: string, databases: Database[], bound: Binding | undefined): Database | null {
  const boundId = bound?.database_id ?? bound?.id;
  return databases.find(({ uuid }) => uuid === boundId) ?? databases.find(({ name }) => name === workerName) ?? null;
}

/** Data that was placed in a jurisdiction stays in it. */
function withJurisdictionOf(database: Database | null, asked: SettingChanges, isSet: boolean): SettingChanges {
  if (!database?.jurisdiction) return asked;
  const { name, jurisdiction } = database;
  const given = asked.TURNLOG_JURISDICTION;
  if (given === undefined) return isSet ? asked : { ...asked, TURNLOG_JURISDICTION: jurisdiction };
  if (given?.toLowerCase() === jurisdiction) return asked;
  throw new Error(`The database ${name} is in the jurisdiction ${jurisdiction}, so TURNLOG_JURISDICTION must be too.`);
}
