// What a hook runs while a rule is set, and the editor waits for. It is bundled apart, as a small CommonJS file, which
// Node starts much sooner than the laptop's whole module.
import fs from "node:fs";
import { homeAt } from "../home.ts";
import { applyRules } from "./apply.ts";

void applyRules(homeAt(), fs.readFileSync(0)).then((reply) => fs.writeFileSync(1, reply ?? ""));
