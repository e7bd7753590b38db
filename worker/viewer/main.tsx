import { render } from "preact";
import { Gate } from "./session/gate.tsx";
import { followOpenLink } from "./session/open-link.ts";
import { Shell } from "./shell/shell.tsx";
import { applyKeptTheme } from "./shell/theme.ts";

applyKeptTheme();
await followOpenLink().catch(() => {});
render(
  <Gate>
    <Shell />
  </Gate>,
  document.body.appendChild(document.createElement("div")),
);
