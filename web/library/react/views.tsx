/** @jsxImportSource react */
import { useMemo, useState, useSyncExternalStore, type FunctionComponent, type ReactElement } from "react";
import type { Answer, FieldValue, Item, Message, TurnProps } from "../../client";
import { markSubmitted, MessageContent } from "../../messages";
import { messageStrings, speakerOf, speakerStrings, type MessageActions } from "../../messages/host";
import { Boundary } from "./boundary";

/** The build makes this Preact component a React one. See preact-adapter.ts. */
const Content = MessageContent as unknown as FunctionComponent<Parameters<typeof MessageContent>[0]>;

const defaultStrings = { ...messageStrings, ...speakerStrings };

interface TurnViewProps {
  turn: TurnProps & { status?: string };
  /** What useConversation returns. Without it, buttons and forms are disabled. */
  actions?: MessageActions;
  /** Replaces the English texts. */
  strings?: Partial<typeof defaultStrings>;
}

/** Draws a turn's messages, as a group that is named after its speaker. */
export function TurnView({ turn, actions, strings }: TurnViewProps): ReactElement {
  const { send, submit, upload } = actions ?? {};

  // A snapshot redraws only its own turn.
  return useMemo(() => {
    const words = { ...defaultStrings, ...strings };
    return (
      <div
        className="tw-turn"
        data-from={turn.from}
        data-status={turn.status}
        role="group"
        aria-label={speakerOf(turn, words)}
        aria-busy={turn.status === "streaming"}
      >
        {turn.messages.map((message) => (
          <Row key={message.mid} message={message} actions={actions} strings={words} />
        ))}
      </div>
    );
  }, [turn, send, submit, upload, strings]);
}

interface MessageViewProps {
  /** An agent's `{type, payload}`. Anything else, such as a type from a later release, draws nothing. */
  message: unknown;
  /** A button sent this text. Without it, buttons are disabled. */
  onSend?: (text: string) => unknown;
  /** A form was filled in. The form shows the answers, or a rejection's message. Without it, forms are disabled. */
  onSubmit?: (values: Record<string, FieldValue>) => unknown;
  /** Stores the file of a `file` field, and returns its URL. */
  onUpload?: (file: File) => Promise<string>;
  /** Replaces the English texts. */
  strings?: Partial<typeof messageStrings>;
}

/** Draws one UI message, such as the data of a `data-ui` part or the content of a `turnway.ui` activity. */
export function MessageView(props: MessageViewProps): ReactElement | null {
  const { message: item, onSend, onSubmit, onUpload = refuseUpload } = props;
  const strings = { ...messageStrings, ...props.strings };
  const [answered, setAnswered] = useState<{ form: string; answers: Answer[] }>();
  if (!isItem(item)) return null;

  const actions: MessageActions = {
    send: (text) => void onSend?.(text),
    upload: onUpload,
    async submit(_, values) {
      await onSubmit?.(values);
      const answers = Object.entries(values).map(([field_id, value]) => ({ field_id, value }));
      setAnswered({ form: JSON.stringify(item), answers });
    },
  };

  const isForm = item.type === "form" || item.type === "input";
  const isEnabled = Boolean(isForm ? onSubmit : onSend);
  // Another form may take the place of the one that was answered.
  const isAnswered = answered && answered.form === JSON.stringify(item);
  const message: Message = { from: "bot", type: item.type, ts: 0, mid: "", item };
  return (
    <div className="tw-turn" data-from="bot">
      <Row
        message={isAnswered ? markSubmitted(message, answered.answers) : message}
        actions={isEnabled ? actions : undefined}
        strings={strings}
      />
    </div>
  );
}

function isItem(value: unknown): value is Item {
  const { type, payload } = (value ?? {}) as Record<string, unknown>;
  return typeof type === "string" && typeof payload === "object" && payload !== null;
}

function refuseUpload(): Promise<string> {
  return Promise.reject(new Error("This page cannot upload files: MessageView has no onUpload."));
}

interface RowProps {
  message: Message;
  actions?: MessageActions;
  strings: typeof messageStrings;
}

/** Markdown needs the DOM to be sanitized, so until hydration a text is drawn as it was written, and nothing else is. */
function Row({ message, actions, strings }: RowProps) {
  const isHydrated = useIsHydrated();
  const { item } = message;
  return (
    <div className="tw-message" data-type={item.type}>
      <Boundary content={item}>
        {isHydrated && <Content message={message} host={{ actions, strings }} />}
        {!isHydrated && item.type === "text" && (
          <div className="tw-bubble tw-literal" dir="auto">
            {String(item.payload.message)}
          </div>
        )}
      </Boundary>
    </div>
  );
}

const subscribeToNothing = () => () => {};

function useIsHydrated(): boolean {
  return useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
}
