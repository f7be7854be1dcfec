import { createPortal } from "preact";
import { useId, useState } from "preact/hooks";
import { ApiError, url } from "../api";
import { navigate, paths } from "../route";
import { Confirm } from "../ui/confirm";
import { Notice } from "../ui/parts";
import { useWorkspace } from "../workspace";
import type { Agent } from "./definition";

/** Says that an agent's owner has no key, and lets an admin choose another. */
export function OrphanNotice({ agent }: { agent: Agent }) {
  const { me } = useWorkspace();
  const [reassigning, setReassigning] = useState(false);
  if (!agent.orphaned) return null;

  function remedy() {
    if (agent.readOnly) return "Change its owner in the server’s config file, or make a key for that user.";
    return me.admin ? "As an admin, you can give it to another user." : "An admin can give it to another user.";
  }

  const reassign = me.admin && !agent.readOnly && (
    <button type="button" class="btn" onClick={() => setReassigning(true)}>
      Reassign
    </button>
  );

  return (
    <>
      <Notice tone="warn" action={reassign}>
        This agent’s owner, <strong>{agent.owner}</strong>, has no key. {remedy()}
      </Notice>
      {/* The notice may be inside the editor's form, which must not get the dialog's events. */}
      {reassigning && createPortal(<Reassign agent={agent} onClose={() => setReassigning(false)} />, document.body)}
    </>
  );
}

function Reassign({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const workspace = useWorkspace();
  const id = useId();
  const [owner, setOwner] = useState("");

  async function reassign() {
    if (!owner.trim()) throw new ApiError("INVALID_REQUEST", "Enter the new owner’s user name.");
    const result = await workspace.agentsApi.send<Agent>("PATCH", url`/agents/${agent.id}`, { owner: owner.trim() });
    if (result.role === "none") navigate(paths.agents);
    workspace.putAgent(result);
  }

  return (
    <Confirm title={`Reassign ${agent.name}?`} verb="Transfer agent" action={reassign} onClose={onClose}>
      <p>The new owner can change, share and delete the agent, and see its sessions.</p>
      <div class="field">
        <label for={id}>New owner</label>
        <input
          id={id}
          type="text"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={owner}
          onInput={(event) => setOwner(event.currentTarget.value)}
        />
      </div>
    </Confirm>
  );
}
