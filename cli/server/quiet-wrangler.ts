/** No banner with its update check, no telemetry, no offer to install things, and no log file in the user's home. */
export const QUIET_WRANGLER = {
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_NO_SKILLS_UPDATE_PROMPTS: "true",
  WRANGLER_WRITE_LOGS: "false",
  // At any other level, the JSON that it prints is missing or mixed with other lines.
  WRANGLER_LOG: "log",
};

/** The bundle would hoist a static import, and every command would then load wrangler, on Node 20 too. */
export function importWrangler(): Promise<typeof import("wrangler")> {
  Object.assign(process.env, QUIET_WRANGLER);
  return import("wrangler");
}
