import type { Json } from "../../client";
import { isObject, writeDigits } from "../api";

/** JSON as it is, with nothing shortened: an object's keys as rows, and text unescaped but marked as text. */
export function Values({ value }: { value: Json | undefined }) {
  if (typeof value === "string") return <span class="value value-text">{value}</span>;
  if (Array.isArray(value) && value.length > 0) {
    return (
      <ol class="value-list">
        {value.map((item) => (
          <li>
            <Values value={item} />
          </li>
        ))}
      </ol>
    );
  }
  if (!isObject(value) || Object.keys(value).length === 0) {
    return <span class="value">{JSON.stringify(value ?? null, writeDigits)}</span>;
  }

  return (
    <dl class="values">
      {Object.entries(value).map(([key, item]) => (
        <div key={key} class={typeof item === "object" && item !== null ? "nested" : undefined}>
          <dt>{key}</dt>
          <dd>
            <Values value={item} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
