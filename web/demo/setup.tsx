export function Snippet({ agentId }: { agentId: string }) {
  return (
    <pre>
      <code>{`<script src="${location.origin}/widget.js" data-agent="${agentId}"></script>`}</code>
    </pre>
  );
}

/** Shown in place of the shop. Without a failure, the server simply has no demo agent. */
export function Setup({ failure }: { failure?: string }) {
  return (
    <main class="setup">
      <h1>{failure ? "The demo could not start" : "Turnway is running"}</h1>
      <p class="lead">
        {failure ?? (
          <>
            This server has no public agent named <code>demo</code>, so the sample shop is not shown.
          </>
        )}
      </p>
      <h2>Talk to your own agents</h2>
      <p>
        Sign in with an API key to create an agent, preview it and follow its chats. <code>turnway keys create</code>{" "}
        makes a key.
      </p>
      <p>
        <a class="button" href="/manager">
          Open Agent Manager
        </a>
      </p>
      <h2>Put one on your site</h2>
      <p>
        Give the agent <code>public: true</code>, and add this to your pages with its id:
      </p>
      <Snippet agentId="your-agent" />
      <h2>See the sample shop</h2>
      <p>
        Run <code>turnway serve</code> without a config file.
      </p>
    </main>
  );
}
