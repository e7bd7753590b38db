/** A `fault` is a broken link, and makes `doctor` exit 1. A `note` is worth knowing. */
export type Finding = { level: "ok" | "note" | "fault"; text: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string): Finding => ({ level: "note", text });
export const fault = (text: string): Finding => ({ level: "fault", text });

export const REINSTALL = 'Run "turnlog install" again.';
