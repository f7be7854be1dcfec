import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fill } from "../messages/host";
import { Icon } from "../messages/icon";
import { icons } from "./icons";
import { Panel } from "./panel";
import type { Widget } from "./widget";

const smallScreen = matchMedia("(max-width: 520px), (max-height: 480px)");

/** The launcher, and the dialog that it opens: beside the page, or on a small screen in place of it. */
export function App({ widget }: { widget: Widget }) {
  const { isOpen, unread, settings } = widget;
  const { strings } = settings;
  const dialog = useRef<HTMLDialogElement>(null);
  const launcher = useRef<HTMLButtonElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  const started = useRef(false);
  const [modal, setModal] = useState(smallScreen.matches);
  const shownOnce = useRef(false);
  shownOnce.current ||= isOpen;

  useLayoutEffect(() => smallScreen.addEventListener("change", ({ matches }) => setModal(matches)), []);

  useLayoutEffect(() => {
    const element = dialog.current;
    if (!element) return;
    const hadFocus = element.matches(":focus-within");
    element.close();
    if (isOpen && modal) {
      element.showModal();
      element.focus();
    } else if (isOpen) {
      element.open = true; // show() would take the focus from a page that is only loading
    } else if (hadFocus) {
      launcher.current?.focus();
    }
  }, [isOpen, modal]);

  useLayoutEffect(() => {
    if (isOpen && !modal && started.current) input.current?.focus();
    started.current = true;
  }, [isOpen]);

  const openLabel = unread > 0 ? `${strings.open}. ${fill(strings.unread, unread)}` : strings.open;

  // A modal dialog silences all that is outside it, and a closed one all that is inside.
  const announcer = (active: boolean) => (
    <div class="unseen announcer" aria-live="polite">
      {active && widget.announcements.map(({ id, text }) => <p key={id}>{text}</p>)}
    </div>
  );

  return (
    <div
      class="root"
      data-theme={settings.theme}
      data-position={settings.position}
      lang={settings.lang}
      dir={settings.dir}
      onKeyDown={(event) => {
        event.stopPropagation(); // the page cannot tell that these keys are typed into a field
        if (event.key === "Escape" && !event.isComposing) widget.setOpen(false);
      }}
    >
      <button
        type="button"
        class="launcher"
        ref={launcher}
        aria-label={isOpen ? strings.title : openLabel}
        aria-expanded={isOpen}
        aria-haspopup="dialog"
        onClick={() => widget.setOpen(!isOpen)}
      >
        <Icon path={isOpen ? icons.down : icons.chat} />
        {unread > 0 && <span class="badge">{unread}</span>}
      </button>
      <dialog
        class="panel"
        ref={dialog}
        tabindex={-1}
        aria-labelledby="title"
        onCancel={({ target }) => target === dialog.current && widget.setOpen(false)}
      >
        {shownOnce.current && <Panel key={widget.signOuts} widget={widget} input={input} />}
        {announcer(isOpen)}
      </dialog>
      {announcer(!isOpen)}
    </div>
  );
}
