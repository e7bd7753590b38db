import { warmUpPrices } from "./core/costs/price-list.ts";
import { warmUpIngest } from "./http/ingest/warm-up.ts";

export { Registry } from "./auth/registry.ts";
export { app as default } from "./http/app.ts";
export { Directory } from "./store/directory.ts";
export { Housekeeper } from "./store/housekeeper.ts";
export { Volume } from "./store/volume/volume.ts";
export { NoteObject } from "./turn/note-object.ts";
export { TurnObject } from "./turn/turn-object.ts";

warmUpIngest();
warmUpPrices();
