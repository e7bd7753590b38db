import { tableOf } from "../../schema/agents/index.ts";
import { REPEAT_NEIGHBOURS, withoutRepeats } from "../core/loops/repeats.ts";
import { hasHookText, userOf } from "../core/merge/turn.ts";
import { askEach, type Objects } from "./objects.ts";
import { positionAt } from "./position.ts";
import { readOutlines } from "./read-conversations.ts";
import type { TurnWrite } from "./volume/put.ts";

/** Each volume cuts repeated answers among its own rows. This does it for turns just written near a volume's edge. */
export async function cutRepeatsAcrossVolumes(
  objects: Objects,
  written: readonly TurnWrite[],
  write: (cut: TurnWrite[]) => Promise<unknown>,
): Promise<void> {
  const turns = written
    .map(({ turn }) => turn)
    .filter((turn) => tableOf(turn.agent)?.followUps === "repeated_prompt" && hasHookText(turn));
  if (turns.length === 0) return;
  const ids = turns.map(({ facts }) => facts.conversation_id?.value ?? "");
  const volumes = await objects.directory.volumesOfConversations(ids);
  for (const [index, turn] of turns.entries()) {
    if ((volumes[index]?.length ?? 0) < 2) continue;
    const around = await readOutlines(
      objects,
      ids[index] ?? "",
      positionAt(turn.started_at ?? 0),
      REPEAT_NEIGHBOURS + 1,
    );
    const near = around.filter(({ user, origin }) => user === userOf(turn) && origin !== "subagent");
    const isRepeated = near.some((one) =>
      near.some((other) => one.prompt_digest === other.prompt_digest && one.position[1] !== other.position[1]),
    );
    if (!isRepeated) continue;
    const rows = await askEach(
      near,
      ({ position }) => position[1],
      (volume, own) => objects.volume(volume).readTurns(own.map(({ id }) => id)),
    );
    const stored = near.flatMap(({ id }) => rows.find((row) => row.id === id)?.turn ?? []);
    await write(
      withoutRepeats(stored).flatMap((cut) =>
        stored.includes(cut) ? [] : { turn: cut, source: "import", needsStored: true },
      ),
    );
  }
}
