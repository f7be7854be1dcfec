/** What a save would do that the user must agree to first. */
import type { Agent as Definition } from "../../client";
import { isObject, type JsonObject } from "../api";
import { originOf, remoteOf, retryRisk } from "./remote";
import { environmentReferences, mask, notExpanded } from "./secrets";

type Version = Partial<Definition>;

export interface Consequences {
  /** Who gets the agent, if its owner changes. */
  newOwner?: string;
  /** One sentence for each way in which more people get access. */
  openings: string[];
  /** One sentence for each likely mistake. */
  cautions: string[];
}

/** Returns undefined if there is nothing to ask. */
export function consequencesOf(before: JsonObject, after: JsonObject): Consequences | undefined {
  const was = before as Version;
  const now = after as Version;
  const newOwner = was.owner === now.owner ? undefined : (now.owner ?? "the account’s admins");
  const openings = [...teamOpenings(was, now), ...visitorOpenings(was, now), ...reviewOpenings(was, now)];
  const cautions = [...added(referencesIn(was), referencesIn(now)).map(notExpanded), ...remoteCautions(was, now)];
  if (was.visitorSecret && !now.visitorSecret) {
    cautions.push("The visitor secret is removed, so signed visitors are refused.");
  }

  return newOwner || openings.length + cautions.length > 0 ? { newOwner, openings, cautions } : undefined;
}

function added(before: string[] = [], after: string[] = []): string[] {
  return [...new Set(after)].filter((item) => !before.includes(item));
}

const listed = (items: string[]) => new Intl.ListFormat("en").format(items);
const referencesIn = (version: Version) => environmentReferences(JSON.stringify(version, null, 1));

function* teamOpenings(was: Version, now: Version) {
  const hadEditing = [was.owner ?? "", ...(was.sharing?.editors ?? [])];
  const editors = added(hadEditing, now.sharing?.editors);
  if (editors.length > 0) yield `${listed(editors)} can change the agent, see its sessions and decide reviews.`;

  const viewers = added([...hadEditing, ...editors, ...(was.sharing?.viewers ?? [])], now.sharing?.viewers);
  if (viewers.length > 0) yield `${listed(viewers)} can chat with it.`;

  const removed = added(now.markings, was.markings).map((marking) => `“${marking}”`);
  if (removed.length > 0) yield `Editors no longer need ${listed(removed)} to see new sessions.`;
}

function* visitorOpenings(was: Version, now: Version) {
  const sitesBefore = sitesOf(was);
  const sitesNow = sitesOf(now);
  if (now.public && !was.public) {
    const from = sitesNow ? listed(sitesNow) : "any site";
    yield `Anyone can chat with it from ${from}, with no key. So can every user of the account.`;
  } else if (sitesBefore) {
    const when = now.public ? "" : ", once it is public";
    const sites = sitesNow ? listed(added(sitesBefore, sitesNow)) : "Any site";
    if (sites) yield `${sites} can embed it${when}.`;
  }

  // The server refuses a mask that was edited, so that opens nothing.
  const hasNewSecret = now.visitorSecret && !now.visitorSecret.includes("***");
  if (hasNewSecret) yield "Whoever holds the new visitor secret can chat as any signed visitor.";
}

/** The allowed sites, spelled as the server stores them. Returns undefined if every site is allowed. */
function sitesOf({ allowedOrigins = [] }: Version): string[] | undefined {
  if (allowedOrigins.length === 0 || allowedOrigins.includes("*")) return undefined;
  return allowedOrigins.map((site) => site.toLowerCase().replace(/\/+$/, ""));
}

function* reviewOpenings(was: Version, now: Version) {
  const tools = added(selfConfirmedTools(was), selfConfirmedTools(now));
  if (tools.length > 0) yield `Whoever chats with it can confirm their own calls of ${listed(tools)}.`;

  const opensApprovals = remoteOf(now)?.visitorMayConfirm === true && !was.remote?.visitorMayConfirm;
  if (opensApprovals) yield "Whoever chats with it can decide the remote agent’s approvals in their own chat.";
}

function* remoteCautions(was: Version, now: Version) {
  const before = remoteOf(was);
  const after = remoteOf(now);
  if (after?.retry === true && !before?.retry) yield retryRisk;
  if (!before) return;

  if (!after) {
    const names = maskedHeaders(before);
    if (names.length > 0) yield `The remote agent’s stored ${listed(names)} will be deleted.`;
    return;
  }

  // The server refuses a URL that has no origin, so that loses nothing.
  const origin = originOf(after);
  const names = maskedHeaders(after);
  if (origin && origin !== originOf(before) && names.length > 0) {
    yield (
      `The stored ${listed(names)} will be deleted, as secrets never follow a URL to another server. ` +
      `Replace the asterisks with what ${origin} should get.`
    );
  }
}

function maskedHeaders({ headers }: JsonObject): string[] {
  const entries = Object.entries(isObject(headers) ? headers : {});
  return entries.filter(([, value]) => value === mask).map(([name]) => `${name} header`);
}

/** Tools come from YAML that the server has not yet checked, so they may have any shape. */
function selfConfirmedTools(version: Version): string[] {
  const namesIn = (part: unknown, suffix: string) => {
    const tools: unknown[] = isObject(part) && Array.isArray(part.tools) ? part.tools : [];
    const confirmed = tools.filter(isObject).filter((tool) => tool.visitorMayConfirm === true);
    return confirmed.flatMap(({ name }) => (typeof name === "string" ? [name + suffix] : []));
  };

  const profiles = Object.entries(version.profiles ?? {});
  return [...namesIn(version, ""), ...profiles.flatMap(([name, part]) => namesIn(part, ` (in the profile ${name})`))];
}
