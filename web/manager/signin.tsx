import { useState } from "preact/hooks";
import { ApiError } from "./api";
import { useAction } from "./ui/hooks";
import { Failure, Logo, Notice } from "./ui/parts";

interface Props {
  /** Whether the server stopped accepting the key that was in use. */
  expired: boolean;
  signIn: (key: string, remember: boolean) => Promise<void>;
}

export function SignIn({ expired, signIn }: Props) {
  const [key, setKey] = useState("");
  const [remember, setRemember] = useState(false);
  const { busy, error, run } = useAction();

  function submit(event: Event) {
    event.preventDefault();
    void run(() => {
      const typed = key.trim().replace(/^Bearer\s+/i, "");
      if (!/^[!-~]+$/.test(typed)) {
        throw new ApiError("UNAUTHORIZED", "A key has only ASCII characters, and no spaces. Copy it again.");
      }

      return signIn(typed, remember);
    });
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <Logo />
        <h1>Agent Manager</h1>
        <p class="hint">Follow your agents’ chats, decide reviews and step in.</p>
        {expired && !error && (
          <Notice tone="warn" role="alert">
            Your key is no longer accepted. Sign in with another.
          </Notice>
        )}
        <div class="field">
          <label for="key">API key</label>
          <input
            id="key"
            type="password"
            required
            autoFocus
            autocomplete="current-password"
            aria-invalid={Boolean(error)}
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </div>
        <label class="check">
          <input type="checkbox" checked={remember} onChange={(event) => setRemember(event.currentTarget.checked)} />
          Stay signed in on this device
        </label>
        <Failure error={error} />
        <button class="btn btn-primary" disabled={busy}>
          Sign in
        </button>
        <p class="hint">
          The server prints an admin key on its first run. <code>turnway keys create</code> makes another.
        </p>
      </form>
    </main>
  );
}
