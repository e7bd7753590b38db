import { render } from "preact";
import { Gate } from "./session/gate.tsx";
import { Shell } from "./shell/shell.tsx";
import { applyKeptTheme } from "./shell/theme.ts";

applyKeptTheme();
render(
  <Gate>
    <Shell />
  </Gate>,
  document.body.appendChild(document.createElement("div")),
);
