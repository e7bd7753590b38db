import type { Exchange } from "../../schema/api/exchange.ts";
import type { Settings } from "../../schema/settings.ts";
import type { Delivery } from "../core/life/outbox.ts";

export type OutgoingRequest = { url: string; headers: Record<string, string>; body: string };

/** A place that exchanges are forwarded to. */
export type Target = {
  name: string;
  takesUpdates: boolean;
  /** Null when the settings name no such target. */
  configure(settings: Settings): ((delivery: Delivery & { exchange: Exchange }) => OutgoingRequest) | null;
  isPermanent(status: number): boolean;
  /** For a protocol that can refuse in the body of a 2xx. */
  refusesIn?(response: Response): Promise<boolean>;
};
