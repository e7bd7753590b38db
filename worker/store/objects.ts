import type { Jurisdiction } from "../../schema/settings.ts";
import { SECOND } from "../../schema/time.ts";
import { locationOf, type SettingsEnv } from "../settings.ts";
import { callObject, withDeadline } from "../timing.ts";
import type { Directory } from "./directory.ts";
import type { Volume } from "./volume/volume.ts";

const CALL_DEADLINE_MS = 20 * SECOND;

export type ObjectBindings = { DIRECTORY: DurableObjectNamespace; VOLUMES: DurableObjectNamespace };

/** An object's methods, as they are called from outside it. */
export type Remote<Instance> = {
  [Name in keyof Instance]: Instance[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

export type Objects = { directory: Remote<Directory>; volume: (number: number) => Remote<Volume> };

export function objectsIn(env: ObjectBindings & SettingsEnv, jurisdiction: Jurisdiction): Objects {
  const within = (all: DurableObjectNamespace): DurableObjectNamespace =>
    jurisdiction === "none" ? all : all.jurisdiction(jurisdiction);
  return {
    directory: remote(within(env.DIRECTORY), "directory", locationOf(env)),
    volume: (number) => remote(within(env.VOLUMES), `volume-${number}`, locationOf(env)),
  };
}

/** Whether the platform refused the jurisdiction itself, as it does one that the account may not use. */
export function isJurisdictionError(error: unknown): boolean {
  return error instanceof Error && /jurisdiction/i.test(error.message) && !Object(error).retryable;
}

/** Each call gets a new stub, a deadline, and the retries that the platform asks for. So every method must be safe to repeat. */
export function remote<Instance>(
  namespace: DurableObjectNamespace,
  name: string,
  location: DurableObjectNamespaceGetDurableObjectOptions,
): Remote<Instance> {
  const call = (method: string | symbol, args: unknown[]): Promise<unknown> =>
    Reflect.get(namespace.getByName(name, location), method)(...args);
  return new Proxy({} as Remote<Instance>, {
    get:
      (_, method) =>
      (...args: unknown[]) =>
        withDeadline(
          callObject(() => call(method, args)),
          CALL_DEADLINE_MS,
        ),
  });
}

/** Asks each volume about its own items, all at once, and joins the answers. */
export async function askEach<Item, Result>(
  items: readonly Item[],
  volumeOf: (item: Item) => number,
  ask: (volume: number, items: Item[]) => Promise<Result[]>,
): Promise<Result[]> {
  const answers = await Promise.all([...Map.groupBy(items, volumeOf)].map(([volume, own]) => ask(volume, own)));
  return answers.flat() as Result[];
}
