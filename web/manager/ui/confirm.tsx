import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "./hooks";
import { Failure } from "./parts";

interface Props {
  title: string;
  /** The label of the button that does it. */
  verb: string;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal question before something that cannot be undone. It stays open if the action fails. */
export function Confirm({ title, verb, action, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const { busy, error, run } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    if (await run(action)) dialog.current?.close();
  };

  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={(event) => void submit(event)}>
        <h2 id={heading}>{title}</h2>
        {children}
        <Failure error={error} />
        <div class="buttons">
          <button type="button" class="btn" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button class="btn btn-danger" disabled={busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
