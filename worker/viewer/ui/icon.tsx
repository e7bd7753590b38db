import type { VNode } from "preact";

const CIRCLE = "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0";

const PATHS = {
  back: "M15 5l-7 7 7 7",
  bottom: "M7 7l5 5 5-5M7 17h10",
  branch: "M6 4v6a5 5 0 0 0 5 5h8M15 11l4 4-4 4",
  chart: "M5 20v-7M12 20V4M19 20V9",
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
  check: "M5 13l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  copy: "M10 8h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-8a2 2 0 0 1-2-2v-8a2 2 0 0 1 2-2zM4 15V6a2 2 0 0 1 2-2h9",
  down: "M7 10l5 5 5-5",
  discard: "M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13M10.5 11v5M13.5 11v5",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  file: "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5",
  funnel: "M4 5h16l-6 8v6l-4-2v-4z",
  help: `${CIRCLE}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2.9-1.2 1.8M12 16.8v.1`,
  image: "M6 5h12a2 2 0 0 1 2 2v10a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2zM4 16l5-5 8 8M15.5 9.5v.1",
  link: "M10 14l4-4M11 6.5l1.5-1.5a4.5 4.5 0 0 1 6.5 6.5L17.5 13M13 17.5L11.5 19A4.5 4.5 0 0 1 5 12.5L6.5 11",
  list: "M10 6h10M4 12h13M4 18h9",
  lock: "M7 11h10a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2v-5a2 2 0 0 1 2-2zM8 11V8a4 4 0 0 1 8 0v3",
  loop: "M4 12V10a4 4 0 0 1 4-4h11M16 3l3 3-3 3M20 12v2a4 4 0 0 1-4 4H5M8 15l-3 3 3 3",
  people:
    "M13 8a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0M3 20a6.5 6 0 0 1 13 0M16 4.8a3.5 3.5 0 0 1 0 6.4M18.5 15.3A6 6 0 0 1 21 20",
  person: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M5 20.5a7 5.5 0 0 1 14 0",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  refresh: "M19.5 14a8 8 0 1 1-1.3-7L20 9M20 4v5h-5",
  rule: "M12 3l9 9-9 9-9-9z",
  search: "M18 11a7 7 0 1 1-14 0 7 7 0 0 1 14 0M16 16l4.5 4.5",
  signOut: "M10 4H7a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h3M10 12h11M17 8l4 4-4 4",
  source: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  top: "M7 17l5-5 5 5M7 7h10",
  up: "M7 14l5-5 5 5",
  warning: "M12 4l9.5 16h-19zM12 10.5v4M12 17.2v.1",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): VNode {
  return <img class="logo" src="/viewer/icon.svg" alt="" width={24} height={24} />;
}

type ButtonProps = { icon: IconName; label: string; onClick: () => void; isPressed?: boolean };

export function IconButton({ icon, label, onClick, isPressed }: ButtonProps): VNode {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      aria-pressed={isPressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
