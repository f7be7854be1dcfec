/** A decorative line icon, from a path on a 24 by 24 grid. */
export function Icon({ path, class: name = "" }: { path: string; class?: string }) {
  return (
    <svg class={`tw-icon ${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={path} />
    </svg>
  );
}

export const checkIcon = "M5 12.5l4.5 4.5L19 7.5";
