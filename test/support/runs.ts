import { inject } from "vitest";

/** How many cases a costly property tries. `npm test` takes the first tenth of them, and `.ci/run` all. */
export const runs = (count) => (inject("isThorough") ? count : Math.ceil(count / 10));
