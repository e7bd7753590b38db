import { DurableObject } from "cloudflare:workers";
import { retentionCutoff } from "../core/retention.ts";
import { DAY, HOUR, SECOND } from "../core/text/time.ts";
import { configurationOf, type Env } from "../env.ts";
import { logFailure } from "../log.ts";
import { removeExpired } from "./removal.ts";

const PAUSE_BETWEEN_STEPS = SECOND / 4;

/** Applies the retention from an alarm of its own, since cron triggers do not fire in a local run. */
export class Housekeeper extends DurableObject<Env> {
  /** Called as Workers start. A sweep begins now unless one under the same retention is already planned. */
  async wake(retentionDays: number): Promise<void> {
    const { storage } = this.ctx;
    if (storage.kv.get("retention_days") === retentionDays && (await storage.getAlarm()) !== null) return;
    storage.kv.put("retention_days", retentionDays);
    await storage.setAlarm(Date.now());
  }

  override async alarm(): Promise<void> {
    let pause = HOUR;
    try {
      const { settings } = configurationOf(this.env);
      if (settings.TURNLOG_RETENTION_DAYS === undefined) return await this.ctx.storage.deleteAll();
      const isDone = await removeExpired(this.env.DB, retentionCutoff(settings, Date.now()));
      pause = isDone ? Math.min(HOUR, (settings.TURNLOG_RETENTION_DAYS * DAY) / 4) : PAUSE_BETWEEN_STEPS;
    } catch (error) {
      logFailure("retention", error);
    }
    await this.ctx.storage.setAlarm(Date.now() + pause);
  }
}
