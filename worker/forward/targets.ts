import { otlp } from "./otlp.ts";
import type { Target } from "./target.ts";
import { webhook } from "./webhook.ts";

export const TARGETS: readonly Target[] = [webhook, otlp];
