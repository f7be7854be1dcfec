// Agent Manager: signs in, then shows the workspace.
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import "../messages/messages.css";
import { guardPresses } from "../messages/press-guard";
import "../messages/press-guard.css";
import { asError, type ApiError } from "./api";
import { startRouter } from "./route";
import { Shell } from "./shell";
import { SignIn } from "./signin";
import "./styles/index.css";
import { Failure, Loading } from "./ui/parts";
import { Workspace, WorkspaceContext } from "./workspace";

const keyName = "turnway.manager.key";
const storedKey = () => sessionStorage.getItem(keyName) ?? localStorage.getItem(keyName);

type State =
  | { is: "starting" }
  | { is: "failed"; error: ApiError }
  | { is: "out"; expired: boolean }
  | { is: "in"; workspace: Workspace };

function App() {
  const [state, setState] = useState<State>({ is: "starting" });

  function signOut(expired: boolean) {
    sessionStorage.removeItem(keyName);
    localStorage.removeItem(keyName);
    document.title = "Agent Manager";
    setState({ is: "out", expired });
  }

  async function enter(key: string) {
    setState({ is: "in", workspace: await Workspace.open(key, () => signOut(true)) });
  }

  async function signIn(key: string, remember: boolean) {
    await enter(key);
    const storage = remember ? localStorage : sessionStorage;
    storage.setItem(keyName, key);
  }

  function resume() {
    const key = storedKey();
    if (!key) return setState({ is: "out", expired: false });
    setState({ is: "starting" });
    enter(key).catch((thrown: unknown) => {
      const error = asError(thrown);
      if (error.code === "UNAUTHORIZED") signOut(true);
      else setState({ is: "failed", error });
    });
  }

  useEffect(resume, []);
  useEffect(() => {
    if (state.is !== "in") return;
    const followSignOut = ({ key, oldValue, newValue }: StorageEvent) => {
      if (key === keyName && oldValue === state.workspace.api.key && newValue === null) signOut(false);
    };

    // A page in the back/forward cache misses the storage event.
    const checkRestored = ({ persisted }: PageTransitionEvent) => {
      if (persisted && storedKey() !== state.workspace.api.key) resume();
    };

    addEventListener("storage", followSignOut);
    addEventListener("pageshow", checkRestored);
    const stop = state.workspace.start();
    return () => {
      removeEventListener("storage", followSignOut);
      removeEventListener("pageshow", checkRestored);
      stop();
    };
  }, [state]);

  switch (state.is) {
    case "starting":
      return (
        <main class="sign-in">
          <Loading what="Agent Manager" />
        </main>
      );
    case "failed":
      return (
        <main class="sign-in">
          <Failure error={state.error} retry={resume} />
        </main>
      );
    case "out":
      return <SignIn expired={state.expired} signIn={signIn} />;
    case "in":
      return (
        <WorkspaceContext.Provider value={state.workspace}>
          <Shell signOut={() => signOut(false)} />
        </WorkspaceContext.Provider>
      );
  }
}

startRouter();
guardPresses(document, ".rows li, :is(.session-footer, .entries, dialog) :is(button, a[href], .tw-option)");
render(<App />, document.getElementById("app") ?? document.body);
