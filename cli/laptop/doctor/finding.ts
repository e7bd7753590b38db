/**
 * A `fault` is a broken link, and makes `doctor` exit 1. A `warn` is one that may be broken. A `note` is worth knowing.
 */
export type Finding = { level: "ok" | "note" | "warn" | "fault"; text: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string): Finding => ({ level: "note", text });
export const warning = (text: string): Finding => ({ level: "warn", text });
export const fault = (text: string): Finding => ({ level: "fault", text });

export const REINSTALL = 'Run "turnlog install" again.';
