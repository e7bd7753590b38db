import type { Exchange } from "../../schema/api/exchange.ts";
import type { Settings } from "../../schema/settings.ts";
import type { Delivery } from "../core/life/outbox.ts";

export type OutgoingRequest = { url: string; headers: Record<string, string>; body: string };

/** A place that exchanges are forwarded to. */
export type Target = {
  name: string;
  takesUpdates: boolean;
  /** Null when the settings name no such target. The function throws a `Problem` if they are too wrong to send with. */
  configure(settings: Settings): ((delivery: Delivery & { exchange: Exchange }) => OutgoingRequest) | null;
  isPermanent(status: number): boolean;
  /** A mistake in the target's settings, for the status page. Events are taken despite it. */
  flawIn?(settings: Settings): string | null;
  /** For a protocol in which a status, such as 410, asks for no more deliveries. `urlIn` gives the address to stop. */
  stopping?: { status: number; urlIn(settings: Settings): string | undefined };
  /** For a protocol that can refuse in the body of a 2xx. */
  refusesIn?(response: Response): Promise<boolean>;
};
