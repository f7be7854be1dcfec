import { defaultStrings, type Strings } from "./strings";

export interface Settings {
  server: string;
  agentId: string;
  token?: string;
  open: boolean;
  color?: string;
  theme?: string;
  position?: string;
  /** Absent, these two are the page's. */
  lang?: string;
  dir?: "ltr" | "rtl";
  strings: Strings;
}

export function warn(message: string) {
  console.warn(`Turnway: ${message}`);
}

/** Reads the script tag. Only a missing agent is fatal: any other bad setting keeps its default. */
export function readSettings({ dataset, src }: HTMLScriptElement): Settings {
  if (!dataset.agent) throw new Error('Turnway: the script tag needs data-agent="the id of a public agent"');
  const oneOf = <T extends string>(name: string, ...values: T[]) => {
    const value = values.find((allowed) => allowed === dataset[name]?.toLowerCase());
    if (dataset[name] && !value) warn(`data-${name} is one of ${values.join(", ")}`);
    return value;
  };

  const strings = { ...defaultStrings, ...readStrings(dataset.strings) };
  strings.title = dataset.title || strings.title;
  return {
    server: new URL(dataset.server ?? ".", dataset.server ? location.href : src).href,
    agentId: dataset.agent.trim(),
    token: dataset.token || undefined,
    open: dataset.open !== undefined && dataset.open !== "false",
    color: dataset.color,
    theme: oneOf("theme", "auto", "light", "dark"),
    position: oneOf("position", "left", "right"),
    lang: dataset.lang,
    dir: oneOf("dir", "ltr", "rtl"),
    strings,
  };
}

function readStrings(json = "{}"): Partial<Strings> {
  try {
    const given = Object.entries(JSON.parse(json) as Record<string, unknown>);
    const valid = given.filter(([name, value]) => {
      const isValid = name in defaultStrings && typeof value === "string";
      if (!isValid) warn(`data-strings: "${name}" is not one of the widget's strings, or not text`);
      return isValid;
    });

    return Object.fromEntries(valid);
  } catch (error) {
    warn(`data-strings is not a JSON object: ${String(error)}`);
    return {};
  }
}
