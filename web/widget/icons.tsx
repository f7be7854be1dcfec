import { Icon } from "../messages/icon";

export const icons = {
  chat: "M7.5 4.5h9a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-4.5 3.5v-3.5a4 4 0 0 1-3.5-4v-5a4 4 0 0 1 4-4zM8.5 9.5h7M8.5 12.75h4",
  person: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM5 20c.8-3 3.5-4.5 7-4.5s6.2 1.5 7 4.5",
  down: "M6 9.5l6 6 6-6",
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  restart: "M4.8 13.5a7.4 7.4 0 1 0 1.7-6.3L4.5 9.3M4.5 4.8v4.5H9",
  send: "M12 19V5.5M6 11l6-6 6 6",
  stop: "M8 8h8v8H8z",
  image:
    "M7 4.5h10a3 3 0 0 1 3 3v9a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-9a3 3 0 0 1 3-3zM4.5 16.5l4.5-4.5 4 4 2.5-2.5 4 4M15 9h.01",
  clock: "M12 20.5a8.5 8.5 0 1 0 0-17 8.5 8.5 0 0 0 0 17zM12 7.5V12l3 2",
};

interface Props {
  icon: keyof typeof icons;
  label: string;
  class?: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, class: name = "", disabled, onClick }: Props) {
  return (
    <button
      type="button"
      class={`icon-button ${name}`}
      aria-label={label}
      title={label}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon path={icons[icon]} />
    </button>
  );
}
