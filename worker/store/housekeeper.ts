import { DurableObject } from "cloudflare:workers";
import { Problem } from "../../schema/problem.ts";
import type { Jurisdiction } from "../../schema/settings.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../schema/time.ts";
import { backoffMs } from "../core/backoff.ts";
import type { Erasures } from "../core/erasures.ts";
import { retentionCutoff } from "../core/retention.ts";
import { logFailure } from "../log.ts";
import { configurationOf, type SettingsEnv } from "../settings.ts";
import { isJurisdictionError, type ObjectBindings, type Objects, objectsIn } from "./objects.ts";
import { removeExpired, sweepDirectory } from "./retention.ts";
import { type Position, Store } from "./store.ts";
import { inspect } from "./upgrade/first-release-database.ts";
import { type Move, moveStep, NEW_MOVE } from "./upgrade/move.ts";

const STEP_PAUSE_MS = SECOND / 4;
const NEVER = Number.POSITIVE_INFINITY;
const MOVE_ROWS = 200;
/** The first release's objects can run for five minutes after a deploy. */
const WATCH_MS = 15 * MINUTE;
const WATCH_PAUSE_MS = 5 * SECOND;

/** `DB` is the first release's database, where there was one. */
export type HousekeeperEnv = SettingsEnv & ObjectBindings & { DB?: D1Database };

/** An erasure that was asked for during the upgrade: of one exchange by its id, or of all that these subjects cover. */
export type DeferredErasure = { exchangeId: string } | { erasures: Erasures };

/** `upgrade` is null once the store can be used. */
export type Readiness = { jurisdiction: Jurisdiction; upgrade: Progress | null };
export type Progress = { rows: number; copied: number; emptied: number; elapsedMs: number };

type Upgrade = {
  move: Move;
  rows: number;
  started_at: number;
  /** When the move was first whole. Later rounds only take in late writes, and do not close the store. */
  finished_at: number | null;
  /** Steps in a row that did not finish. Each halves the next, in case it was too much for the CPU limit. */
  failures: number;
  deferred: DeferredErasure[];
};

/**
 * The one object that is always in the same place. It knows where the store lives and whether it is ready, and its alarm
 * does the work in the background: the upgrades from earlier releases, and retention. It keeps no captured text.
 */
export class Housekeeper extends DurableObject<HousekeeperEnv> {
  readonly #kv = this.ctx.storage.kv;

  /** Each isolate calls this until the store is ready, which also sets the background work going. */
  async prepare(erasure?: DeferredErasure): Promise<Readiness> {
    // Only release 0.2.0 chose a jurisdiction without setting this key. It holds the position of the rows' upgrade, or null.
    if (this.#kv.get("row_upgrade") === undefined)
      this.#kv.put("row_upgrade", this.#kv.get("jurisdiction") ? [-1, 0] : null);
    const jurisdiction = await this.#chooseJurisdiction(await this.#noticeFirstRelease());
    const upgrade = this.#kv.get<Upgrade>("upgrade");
    const isUpgrading = upgrade?.finished_at === null;
    if (isUpgrading && erasure) this.#changeUpgrade(({ deferred }) => ({ deferred: [...deferred, erasure] }));
    const hasWork =
      upgrade !== undefined ||
      this.#kv.get("row_upgrade") !== null ||
      configurationOf(this.env).settings.TURNLOG_RETENTION_DAYS !== undefined;
    // An upgrade that is under way keeps its own pace.
    if (hasWork && !(isUpgrading && (await this.ctx.storage.getAlarm()) !== null))
      await this.ctx.storage.setAlarm(Date.now());
    if (!isUpgrading) return { jurisdiction, upgrade: null };
    const { rows, move, started_at } = upgrade;
    return {
      jurisdiction,
      upgrade: { rows, copied: move.copied, emptied: move.emptied, elapsedMs: Date.now() - started_at },
    };
  }

  /** An alarm that keeps throwing is dropped, so every failure is caught and the alarm set again. */
  override async alarm(): Promise<void> {
    const jurisdiction = this.#kv.get<Jurisdiction>("jurisdiction");
    if (!jurisdiction) return;
    const objects = objectsIn(this.env, jurisdiction);
    const movePauseMs = await this.#moveFirstRelease(objects).catch((error) => {
      logFailure("moving the first release's data", error);
      const { failures = 0, finished_at = null } = this.#kv.get<Upgrade>("upgrade") ?? {};
      const isPastWatching = finished_at !== null && Date.now() > finished_at + WATCH_MS;
      return isPastWatching ? NEVER : Math.min(backoffMs(failures + 1, SECOND / 2, 0), MINUTE);
    });
    const retentionPauseMs = await this.#applyRetention(objects).catch((error) => {
      logFailure("retention", error);
      return HOUR;
    });
    const rowsPauseMs = await this.#upgradeRows(objects).catch((error) => {
      logFailure("upgrading rows", error);
      return HOUR;
    });
    const pauseMs = Math.min(movePauseMs, retentionPauseMs, rowsPauseMs);
    if (pauseMs !== NEVER) await this.ctx.storage.setAlarm(Date.now() + pauseMs);
  }

  /** Begins the upgrade if there is a database to move, and returns the jurisdiction that it may be bound to. */
  async #noticeFirstRelease(): Promise<Jurisdiction> {
    const found = this.env.DB && !this.#kv.get("upgrade") && (await inspect(this.env.DB));
    if (!found || this.#kv.get("upgrade")) return "none";
    const { rows, likelyJurisdiction } = found;
    const upgrade: Upgrade = {
      move: NEW_MOVE,
      rows,
      started_at: Date.now(),
      finished_at: null,
      failures: 0,
      deferred: [],
    };
    this.#kv.put("upgrade", upgrade);
    return likelyJurisdiction;
  }

  /** The choice follows the setting while the store is empty. After that it lasts, since objects cannot move. */
  async #chooseJurisdiction(likely: Jurisdiction): Promise<Jurisdiction> {
    const kept = this.#kv.get<Jurisdiction>("jurisdiction");
    // The first release's data goes where it was first found to belong.
    const unset = likely === "none" && this.#kv.get("upgrade") ? (kept ?? likely) : likely;
    const chosen = configurationOf(this.env).settings.TURNLOG_JURISDICTION ?? unset;
    if (chosen === kept || (kept && (await this.#hasData(kept)))) return kept;
    // This throws if Cloudflare refuses the jurisdiction, so such a choice is never kept.
    // The first release's own is known to work, and must be kept before any other call is let in.
    if (chosen !== unset) await objectsIn(this.env, chosen).directory.size();
    this.#kv.put("jurisdiction", chosen);
    return chosen;
  }

  /** Nothing can have been stored in a jurisdiction that is refused. Any other failure leaves the question open. */
  async #hasData(jurisdiction: Jurisdiction): Promise<boolean> {
    try {
      return !(await objectsIn(this.env, jurisdiction).directory.size()).isEmpty;
    } catch (error) {
      if (isJurisdictionError(error)) return false;
      throw error;
    }
  }

  /** Does one step, and returns how long to pause before the next. */
  async #moveFirstRelease(objects: Objects): Promise<number> {
    const upgrade = this.#kv.get<Upgrade>("upgrade");
    if (!upgrade || (!this.env.DB && upgrade.finished_at !== null)) return NEVER;
    if (!this.env.DB)
      throw new Problem("not_configured", "The database was unbound before all of it was moved. Bind it as DB again.");
    const store = new Store(objects, configurationOf(this.env).settings);
    if (upgrade.move.stage !== "done") this.#changeUpgrade(({ failures }) => ({ failures: failures + 1 }));
    const move = await moveStep(
      this.env.DB,
      store,
      upgrade.move,
      Math.ceil(MOVE_ROWS / 2 ** Math.min(upgrade.failures, 8)),
    );
    this.#changeUpgrade(() => ({ move, failures: 0 }));
    if (move.stage !== "done") return 0;

    const [erasure] = this.#kv.get<Upgrade>("upgrade")?.deferred ?? [];
    if (erasure) {
      const isDone =
        "exchangeId" in erasure
          ? await store.eraseExchange(erasure.exchangeId).then(() => true)
          : (await store.eraseSome(erasure.erasures)).done;
      if (isDone) this.#changeUpgrade(({ deferred }) => ({ deferred: deferred.slice(1) }));
      return 0;
    }
    const finished_at = upgrade.finished_at ?? Date.now();
    this.#changeUpgrade(() => ({ finished_at }));
    return Date.now() < finished_at + WATCH_MS ? WATCH_PAUSE_MS : NEVER;
  }

  /** Does one step, and returns how long to pause before the next. */
  async #applyRetention(objects: Objects): Promise<number> {
    const { settings } = configurationOf(this.env);
    if (settings.TURNLOG_RETENTION_DAYS === undefined) return NEVER;
    const cutoff = retentionCutoff(settings, Date.now());
    if (!(await removeExpired(objects, cutoff))) return STEP_PAUSE_MS;
    const day = Math.floor(cutoff / DAY);
    if (this.#kv.get("swept_day") !== day) {
      await sweepDirectory(objects, cutoff);
      this.#kv.put("swept_day", day);
    }
    return Math.min(HOUR, (settings.TURNLOG_RETENTION_DAYS * DAY) / 4);
  }

  /** Does one step, and returns how long to pause before the next. */
  async #upgradeRows(objects: Objects): Promise<number> {
    const position = this.#kv.get<Position | null>("row_upgrade");
    if (!position) return NEVER;
    const next = await new Store(objects, configurationOf(this.env).settings).upgradeRows(position);
    this.#kv.put("row_upgrade", next);
    return next ? STEP_PAUSE_MS : NEVER;
  }

  /** Reads afresh, since other calls come in while a step awaits. */
  #changeUpgrade(change: (upgrade: Upgrade) => Partial<Upgrade>): void {
    const upgrade = this.#kv.get<Upgrade>("upgrade");
    if (upgrade) this.#kv.put("upgrade", { ...upgrade, ...change(upgrade) });
  }
}
