import { SendHorizontal } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  text: string;
  busy: boolean;
  focused?: boolean;
  onInput: (text: string) => void;
  onSend: () => void;
}

/** A message box: Enter sends, Shift+Enter breaks the line. */
export function Composer({ label, text, busy, focused, onInput, onSend }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focused) box.current?.focus();
  }, [focused]);
  const ready = !busy && text.trim() !== "";
  const submit = (event: Event) => {
    event.preventDefault();
    if (ready) onSend();
  };

  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={box}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={`${label}…`}
        value={text}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={(event) => {
          const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing;
          if (sends) submit(event);
        }}
      />
      <button class="btn btn-primary btn-icon" aria-label="Send" disabled={!ready}>
        <SendHorizontal />
      </button>
    </form>
  );
}
