/** Numbers, times and names as people read them. */

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const longDay = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const clockTime = (time: string) => clock.format(new Date(time));
export const fullDate = (time: string) => longDay.format(new Date(time));
export const dateAndTime = (time: string | number) => moment.format(new Date(time));

export function age(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h` : day.format(new Date(time));
}

export const duration = (ms: number) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export const count = (n: number, noun: string) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

export function size(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / (1 << 20)).toFixed(1)} MB`;
}

/** Turns a name of the wire, such as `awaiting_input`, into words. */
export function words(name: string): string {
  const spaced = name.replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** Starts a server's message with a capital, unless it starts with a name or a path. */
export const sentence = (message: string) => message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());

const channelNames = new Map([
  ["web-chat", "Web chat"],
  ["whatsapp", "WhatsApp"],
  ["sms", "SMS"],
]);

export const channelName = (channel: string) => channelNames.get(channel.toLowerCase()) ?? words(channel);
