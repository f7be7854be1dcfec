import { warn } from "./settings";

type Rgb = number[];

const defaultAccent = "#3451d1";
const black = [0, 0, 0];
const white = [255, 255, 255];
// The backgrounds on which accent text is hardest to read: --tw-bubble in widget.css.
const lightBubble = [241, 242, 245];
const darkBubble = [42, 45, 52];

/** Derives CSS variables from a site's one colour, so that text on it and in it stays readable. */
export function palette(color = defaultAccent): Record<string, string> {
  const accent = parse(color);
  if (!accent) {
    warn(`data-color "${color}" is not an opaque hex, rgb(), hsl() or named colour`);
    return palette();
  }

  return {
    "--tw-accent": css(accent),
    "--tw-on-accent": css(contrast(accent, white) >= 4.5 ? white : black),
    "--tw-link-light": css(readable(accent, lightBubble, black)),
    "--tw-link-dark": css(readable(vivid(accent), darkBubble, white)),
  };
}

function parse(color: string): Rgb | undefined {
  const probe = document.createElement("canvas").getContext("2d");
  if (!probe) return [52, 81, 209];
  probe.fillStyle = "transparent";
  probe.fillStyle = color;

  // A canvas reads any opaque colour back as #rrggbb.
  const channels = /^#(..)(..)(..)$/.exec(probe.fillStyle)?.slice(1);
  return channels?.map((hex) => parseInt(hex, 16));
}

/** Brightens a dark colour and keeps its hue. White alone would turn it grey, like something disabled. */
function vivid(color: Rgb): Rgb {
  const gain = Math.max(1, 170 / Math.max(1, ...color));
  return color.map((value) => value * gain);
}

function readable(color: Rgb, background: Rgb, towards: Rgb): Rgb {
  while (contrast(color, background) < 5.2) color = color.map((value, i) => value * 0.95 + (towards[i] ?? 0) * 0.05);
  return color;
}

/** WCAG's contrast ratio. */
function contrast(a: Rgb, b: Rgb): number {
  const ratio = (luminance(a) + 0.05) / (luminance(b) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

function luminance(color: Rgb): number {
  const linear = (v: number) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
  const [r = 0, g = 0, b = 0] = color.map((value) => linear(value / 255));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function css(color: Rgb): string {
  return `rgb(${color.map(Math.round).join(" ")})`;
}
