// The script that a site embeds.
import { render } from "preact";
import { guardPresses } from "../messages/press-guard";
import type { TurnwayApi } from "./api";
import { App } from "./app";
import { palette } from "./palette";
import { readSettings, warn, type Settings } from "./settings";
import { Widget } from "./widget";
import css from "./widget.css";

/** The controls that can appear or move by themselves. The arrows of a carousel only scroll. */
const guardedControls =
  ":is(.content, .question, .banner, .attachments) :is(button, a, .tw-option):not(.tw-step), .stop";

function install(settings: Settings): TurnwayApi {
  const element = document.createElement("turnway-widget");
  const shadow = element.attachShadow({ mode: "open" });
  // A constructed sheet needs no 'unsafe-inline' in the page's Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  const colors = Object.entries(palette(settings.color)).map(([name, value]) => `${name}:${value}`);
  sheet.replaceSync(`${css}.root{${colors.join(";")}}`);
  shadow.adoptedStyleSheets = [sheet];
  guardPresses(shadow, guardedControls);

  let isScheduled = false;

  function redraw() {
    if (isScheduled) return;
    isScheduled = true;
    queueMicrotask(() => {
      isScheduled = false;
      if (element.isConnected) render(<App widget={widget} />, shadow);
    });
  }

  const emit = (name: string, detail?: object) =>
    document.dispatchEvent(new CustomEvent(`turnway:${name}`, { detail, bubbles: true }));
  const widget = new Widget(settings, { redraw, emit });

  function mount() {
    document.body.append(element);
    emit("ready"); // first, so that a listener can identify the visitor before any chat starts
    widget.connectIfNeeded();
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
  else queueMicrotask(mount);

  return {
    open: () => widget.setOpen(true),
    close: () => widget.setOpen(false),
    send(text) {
      widget.send(String(text));
      widget.setOpen(true);
    },
    identify: (token, details) => widget.identify(token || undefined, details),
    reset: () => widget.reset(),
  };
}

const script = document.currentScript ?? document.querySelector('script[data-agent][src*="widget.js"]');
if (Object.hasOwn(window, "Turnway")) warn("the widget is already on this page");
else if (script instanceof HTMLScriptElement) window.Turnway = install(readSettings(script));
else warn("load widget.js with a script tag that has data-agent");
