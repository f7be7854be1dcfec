import { Component, type ReactNode } from "react";

interface Props {
  /** A new value draws the children again after a failure. */
  content: unknown;
  children: ReactNode;
}

interface State {
  content?: unknown;
  hasFailed: boolean;
}

/** Keeps a malformed message from taking the page down. React logs the error. */
export class Boundary extends Component<Props, State> {
  override state: State = { hasFailed: false };

  static getDerivedStateFromProps({ content }: Props, state: State): State {
    return content === state.content ? state : { content, hasFailed: false };
  }

  static getDerivedStateFromError(): State {
    return { hasFailed: true };
  }

  override render() {
    return this.state.hasFailed ? null : this.props.children;
  }
}
