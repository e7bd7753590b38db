// What the registry keeps of each laptop, and which of those records are listed.
import type { Sender } from "../../schema/api/status.ts";

/** This is stored, and version 1 stored none of the optional fields. */
export type LaptopRecord = Omit<Sender, "machine" | "locked_out"> &
  Partial<Pick<Sender, "machine" | "locked_out">> & {
    first_event_at?: string;
    token_id?: string;
    /** Short digests of the token that it last got in with, and of the one before. */
    proof?: string;
    earlier_proof?: string | undefined;
    retired_at?: string;
  };

/**
 * A request with a revoked token proves nothing by itself. So it is taken to be from laptop `id` only if `proof`, a
 * short digest of that token, is in the laptop's record from when the token still worked.
 */
export type Claim = Required<Pick<LaptopRecord, "id" | "proof">>;

export type Lockout = Claim & Pick<LaptopRecord, "backlog"> & NonNullable<Sender["locked_out"]>;

export function lastHeardAt({ locked_out, last_event_at }: LaptopRecord): string {
  return locked_out?.at ?? last_event_at;
}

/** The later report wins. A refused request is no event, so it neither moves `last_event_at` nor ends a retirement. */
export function combineLaptops(kept: LaptopRecord, added: LaptopRecord): LaptopRecord {
  if (lastHeardAt(added) < lastHeardAt(kept)) return kept;
  const lasting = {
    user: added.user ?? kept.user,
    first_event_at: kept.first_event_at ?? kept.last_event_at,
    earlier_proof: added.proof === kept.proof ? kept.earlier_proof : kept.proof,
  };
  return added.locked_out
    ? { ...kept, ...added, ...lasting, last_event_at: kept.last_event_at }
    : { ...added, ...lasting };
}

/**
 * A reinstall gives a laptop a new id. So a record is left out when one of the same user and machine began after it
 * ended. Two laptops that share a name are both listed as soon as the older one sends again.
 */
export function currentLaptops(records: LaptopRecord[]): LaptopRecord[] {
  const nameOf = ({ user, machine }: LaptopRecord): string => JSON.stringify([user, machine]);
  const namesakes = Map.groupBy(records, nameOf);
  const isReplaced = (record: LaptopRecord): boolean =>
    Boolean(record.machine) &&
    (namesakes.get(nameOf(record)) ?? []).some(({ first_event_at = "" }) => first_event_at > lastHeardAt(record));
  return records.filter((record) => !record.retired_at && !isReplaced(record));
}

export function senderOf(record: LaptopRecord): Sender {
  const { id, version, user, token_name, last_event_at, backlog, machine = null, locked_out = null } = record;
  return { id, version, user, token_name, last_event_at, backlog, machine, locked_out };
}
