import { requireConfig } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted } from "../../../hook/system/wording.ts";
import { VERSION } from "../../../schema/version.ts";
import { checkDelivery } from "./delivery.ts";
import { checkHooks } from "./hooks.ts";
import { checkTranscripts } from "./transcripts.ts";

export async function doctor(home: Home): Promise<void> {
  const config = requireConfig(home);
  console.log(`turnlog ${VERSION} in ${home.root}, sender ${config.sender_id}`);
  let faults = 0;
  let warnings = 0;
  for (const check of [checkHooks, checkTranscripts, checkDelivery]) {
    for await (const { level, text } of check(home, config)) {
      console.log(`${(level === "fault" ? "FAULT" : level).padEnd(6)}${text}`);
      if (level === "fault") faults++;
      if (level === "warn") warnings++;
    }
  }
  if (faults > 0) throw new Error(`${counted(faults, "fault")} found.`);
  console.log(warnings > 0 ? `No fault found, but see the ${counted(warnings, "warning")}.` : "Every link works.");
}
