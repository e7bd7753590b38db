// `turnlog open` leads to #/open/TOKEN on the local server. That token is in the browser's history, so it is used once,
// to make the one that this browser keeps.
import type { Identity, MintedToken, NewToken } from "../../../schema/api/token.ts";
import { DAY, isoTime } from "../../../schema/time.ts";
import { Api } from "../api/client.ts";
import { currentRoute } from "../route.ts";
import { identify } from "./identify.ts";
import { keepToken, keptToken } from "./tabs.ts";

const KEPT_DAYS = 30;

/** After a link that has been used or has expired, the viewer asks for a token as usual. */
export async function followOpenLink(): Promise<void> {
  const { page, id: token } = currentRoute();
  if (page !== "open" || !token || location.hostname !== "127.0.0.1") return;
  history.replaceState(null, "", "#/exchanges");
  const api = new Api(token);
  const { id } = await api.json<Identity>("/v1/whoami");
  if (!(await identify(keptToken() ?? "").catch(() => null))) {
    const wanted: NewToken = { name: "a browser", scope: "admin", expires_at: isoTime(Date.now() + KEPT_DAYS * DAY) };
    keepToken((await api.change<MintedToken>("POST", "/v1/tokens", wanted)).token, true);
  }
  await api.change("DELETE", `/v1/tokens/${id}`);
}
