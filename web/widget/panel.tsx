import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Chat } from "../chat/chat";
import type { TurnwayError } from "../client";
import type { MessageActions } from "../messages";
import { Icon } from "../messages/icon";
import { Composer } from "./composer";
import { Conversation } from "./conversation";
import { IconButton, icons } from "./icons";
import { useFollowing } from "./scroll";
import { refusals, type Strings } from "./strings";
import type { Widget } from "./widget";

/** The header, the conversation and the composer of one chat. */
export function Panel({ widget, input }: { widget: Widget; input: RefObject<HTMLTextAreaElement | null> }) {
  const { chat } = widget;
  const { strings } = widget.settings;
  const { scroller, behind, toEnd } = useFollowing();
  const [askingToReset, setAskingToReset] = useState(false);
  const withPerson = chat.transcript.person === "here";

  // On a touch screen, focus in the composer would bring up the keyboard.
  function refocus() {
    const isTouchScreen = matchMedia("(pointer: coarse)").matches;
    const target = isTouchScreen ? scroller : input;
    target.current?.focus({ preventScroll: true });
  }

  function send(text: string, images?: string[]) {
    widget.send(text, images);
    toEnd();
  }

  function stop() {
    refocus();
    chat.stop();
  }

  const actions = useMemo<MessageActions>(
    () => ({
      send,
      upload: (file) => chat.upload(file),
      async submit(mid, values) {
        await chat.submit(mid, values).catch((error: TurnwayError) => {
          const known = refusals[error.code];
          throw known ? new Error(strings[known]) : error;
        });
        refocus();
        toEnd();
      },
    }),
    [chat],
  );

  return (
    <>
      <div class="header">
        <span class="avatar">
          <Icon path={withPerson ? icons.person : icons.chat} />
        </span>
        <div class="names">
          <h2 id="title">
            <bdi>{strings.title}</bdi>
          </h2>
          <p>
            <bdi>{withPerson ? strings.person : strings.subtitle}</bdi>
          </p>
        </div>
        <IconButton icon="restart" label={strings.newChat} onClick={() => setAskingToReset(!askingToReset)} />
        <IconButton icon="close" label={strings.close} onClick={() => widget.setOpen(false)} />
      </div>
      {askingToReset && (
        <ResetQuestion
          strings={strings}
          onAnswer={(yes) => {
            setAskingToReset(false);
            refocus();
            if (yes) widget.reset();
            toEnd();
          }}
        />
      )}
      <div role="status">
        <Connection chat={chat} strings={strings} />
      </div>
      <div class="body">
        {/* Not role="log", which would read every snapshot aloud. */}
        <div class="scroller" ref={scroller} role="group" aria-label={strings.conversation} tabindex={0}>
          <div class="content">
            <Conversation chat={chat} actions={actions} strings={strings} refocus={refocus} />
          </div>
        </div>
        {behind && (
          <IconButton
            icon="down"
            class="latest"
            label={strings.latest}
            onClick={() => {
              refocus();
              toEnd();
            }}
          />
        )}
      </div>
      <Composer input={input} strings={strings} onSend={send} onStop={chat.transcript.running ? stop : undefined} />
    </>
  );
}

function Connection({ chat, strings }: { chat: Chat; strings: Strings }) {
  if (chat.retryReason) {
    return (
      <p class="banner">
        <span class="spinner" />
        {strings[chat.retryReason]}
      </p>
    );
  }
  if (chat.phase === "loading") {
    return (
      <p class="banner pending">
        <span class="spinner" />
        {strings.connecting}
      </p>
    );
  }
  if (chat.phase !== "unavailable") return null;
  return (
    <p class="banner">
      {strings.unavailable}
      <button type="button" class="link" onClick={() => chat.connect(true)}>
        {strings.retry}
      </button>
    </p>
  );
}

function ResetQuestion({ strings, onAnswer }: { strings: Strings; onAnswer: (yes: boolean) => void }) {
  const keep = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => keep.current?.focus(), []);
  return (
    <div class="question" role="group" aria-labelledby="question">
      <p id="question">{strings.newChatQuestion}</p>
      <div class="buttons">
        <button type="button" class="button primary" onClick={() => onAnswer(true)}>
          {strings.newChatYes}
        </button>
        <button type="button" class="button" ref={keep} onClick={() => onAnswer(false)}>
          {strings.newChatNo}
        </button>
      </div>
    </div>
  );
}
