import { Confirm } from "../ui/confirm";
import { Notice } from "../ui/parts";
import type { Question } from "./editing";

function wording({ name, consequences: { newOwner, openings } }: Question) {
  if (newOwner) return { title: `Give ${name} to ${newOwner}?`, verb: "Transfer agent" };
  if (openings.length > 0) return { title: `Open ${name} to more people?`, verb: "Open and save" };
  return { title: `Save ${name} as it is?`, verb: "Save anyway" };
}

/** The one question before a save, about everything that the save hands over, opens or may get wrong. */
export function ConfirmSave({ question }: { question: Question }) {
  const { newOwner, openings, cautions } = question.consequences;
  return (
    <Confirm {...wording(question)} action={question.accept} onClose={question.decline}>
      {newOwner && (
        <p>
          Only <strong>{newOwner}</strong> can then share it, delete it or give it back. You keep only the access that
          Sharing gives you.
        </p>
      )}
      {openings.length > 0 && (
        <ul class="openings">
          {openings.map((opening) => (
            <li key={opening}>{opening}</li>
          ))}
        </ul>
      )}
      {cautions.map((caution) => (
        <Notice key={caution} tone="warn">
          {caution}
        </Notice>
      ))}
    </Confirm>
  );
}
