// The package's build puts this in place of Preact, so that the components in ../../messages draw with React.
import { createElement, Fragment, type ElementType, type ReactNode } from "react";

export { Fragment, useId, useLayoutEffect, useMemo, useRef, useState } from "react";

type Props = Record<string, unknown>;

/** React's names for the attributes that Preact takes as HTML spells them. */
const reactNames: Record<string, string> = {
  autocomplete: "autoComplete",
  class: "className",
  for: "htmlFor",
  inputmode: "inputMode",
  referrerpolicy: "referrerPolicy",
  tabindex: "tabIndex",
};

export function h(type: ElementType, props: Props, children?: ReactNode): ReactNode {
  const converted = typeof type === "string" ? attributesOf(props) : props;
  return createElement(type, converted, ...listOf(children));
}

export function jsx(type: ElementType, { children, ...props }: Props, key?: string): ReactNode {
  return h(type, { ...props, key }, children as ReactNode);
}

export { jsx as jsxs };

function attributesOf({ defaultSelected, ...props }: Props): Props {
  const attributes = Object.fromEntries(
    Object.entries(props).map(([name, value]) => [reactNames[name] ?? name, value]),
  );
  return defaultSelected ? { ...attributes, ref: selectByDefault } : attributes;
}

/** React has no such attribute on an option. */
function selectByDefault(option: HTMLOptionElement | null) {
  if (option) option.defaultSelected = true;
}

/** Preact matches a list's items by position if they have no key. React does that only for separate arguments. */
function listOf(children: ReactNode): ReactNode[] {
  if (!Array.isArray(children)) return children === undefined ? [] : [children];
  return children.map((child: ReactNode) => (Array.isArray(child) ? h(Fragment, {}, child) : child));
}
