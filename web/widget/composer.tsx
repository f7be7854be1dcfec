import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { fill } from "../messages/host";
import { IconButton } from "./icons";
import { maxImages, shrink } from "./images";
import type { Strings } from "./strings";

interface Props {
  input: RefObject<HTMLTextAreaElement | null>;
  strings: Strings;
  onSend: (text: string, images: string[]) => void;
  /** Given while a turn runs. */
  onStop?: () => void;
}

export function Composer({ input, strings, onSend, onStop }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [images, setImages] = useState<string[]>([]);
  const [reading, setReading] = useState(0);
  const [problem, setProblem] = useState("");
  const canSend = (text.trim() !== "" || images.length > 0) && reading === 0;

  useLayoutEffect(() => {
    const area = input.current;
    if (!area) return;
    area.style.height = "";
    if (text) area.style.height = `${area.scrollHeight}px`;
  }, [text]);

  function send() {
    const typed = input.current?.value ?? ""; // Enter can come before the last key is drawn
    if (reading > 0 || (!typed.trim() && images.length === 0)) return;
    onSend(typed, images);
    setText("");
    setImages([]);
    setProblem("");
    if (input.current) input.current.value = "";
    input.current?.focus();
  }

  async function attach(files: File[]) {
    const taken = files.slice(0, maxImages - images.length - reading);
    setProblem(taken.length < files.length ? fill(strings.tooManyImages, maxImages) : "");
    setReading((count) => count + taken.length);
    for (const file of taken) {
      await shrink(file).then(
        (url) => setImages((others) => [...others, url]),
        () => setProblem(strings.notAnImage),
      );
      setReading((count) => count - 1);
    }
  }

  function attachFrom(event: Event, data: DataTransfer | null) {
    // Office programs copy text together with a picture of it.
    const isPastedText = event.type === "paste" && data?.types.includes("text/rtf");
    if (!data?.files.length || isPastedText) return;
    event.preventDefault();
    void attach([...data.files]);
  }

  return (
    <div
      class="composer"
      onPaste={(event) => attachFrom(event, event.clipboardData)}
      onDragOver={(event) => event.dataTransfer?.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => attachFrom(event, event.dataTransfer)}
    >
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      {images.length > 0 && (
        <ul class="attachments">
          {images.map((url, index) => (
            // A new key after each removal makes the button that takes its place wait.
            <li key={`${index} of ${images.length}`}>
              <img src={url} alt={strings.image} />
              <IconButton
                icon="close"
                label={strings.remove}
                onClick={() => {
                  setImages(images.filter((_, other) => other !== index));
                  input.current?.focus();
                }}
              />
            </li>
          ))}
        </ul>
      )}
      <div class="entry">
        <IconButton icon="image" label={strings.attach} onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          accept="image/png,image/jpeg,image/gif,image/webp,image/avif"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            void attach([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <textarea
          ref={input}
          rows={1}
          dir={text ? "auto" : undefined}
          enterkeyhint="send"
          aria-label={strings.message}
          placeholder={strings.placeholder}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={(event) => {
            // Safari ends a composition before the Enter that confirms it, and marks that key with 229.
            const isComposing = event.isComposing || event.keyCode === 229;
            if (event.key !== "Enter" || event.shiftKey || isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        {onStop && <IconButton icon="stop" class="stop" label={strings.stop} onClick={onStop} />}
        <IconButton icon="send" class="send" label={strings.send} disabled={!canSend} onClick={send} />
      </div>
    </div>
  );
}
