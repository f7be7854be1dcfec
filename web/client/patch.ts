import type { Patch, TurnProps } from "./protocol.gen";

/** The latest snapshot of one stream, which the next patch is made against. */
export class Snapshot {
  #bytes = new Uint8Array();

  overwrite(json: string): TurnProps {
    return this.apply({ head: 0, tail: 0, insert: json });
  }

  apply({ head, tail, insert }: Pick<Patch, "head" | "tail" | "insert">): TurnProps {
    const last = this.#bytes;
    const middle = new TextEncoder().encode(insert);
    const next = new Uint8Array(head + middle.length + tail);
    next.set(last.subarray(0, head));
    next.set(middle, head);
    next.set(last.subarray(last.length - tail), head + middle.length);
    this.#bytes = next;
    return JSON.parse(new TextDecoder().decode(next)) as TurnProps;
  }
}
