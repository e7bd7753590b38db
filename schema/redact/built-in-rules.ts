// The built-in rules. Each reads the text once, with a bounded look at each place, so all take linear time.
// `npm run bench -- redaction` checks that, and counts their wrong masks in real code.
import { findCommandPasswords } from "./commands.ts";
import { CONNECTION_RULES } from "./connections.ts";
import { findKubernetesSecrets } from "./kubernetes.ts";
import { findNamedValues } from "./named-values.ts";
import { findPrivateKeys } from "./private-keys.ts";
import { findProviderKeys, JWT } from "./provider-keys.ts";
import { patternRule, type Rule } from "./rule.ts";

export const BUILT_IN_RULES: readonly Rule[] = [
  findPrivateKeys,
  findProviderKeys,
  patternRule("jwt", JWT),
  ...CONNECTION_RULES,
  findCommandPasswords,
  findNamedValues,
  findKubernetesSecrets,
];
