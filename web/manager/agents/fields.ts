/** The form of an agent. Whatever is not listed here is edited as YAML. */
import type { Field, Section } from "./definition";
import { anyRemote, retryRisk, takesContext, type Answerer } from "./remote";

function answererFields(models: string[]): Field[] {
  return [
    {
      path: "remote.protocol",
      label: "Answered by",
      kind: "select",
      options: {
        "": "A model",
        "ag-ui": "A remote agent: AG-UI",
        "ai-sdk": "A remote agent: AI SDK",
        openai: "A remote agent: OpenAI API",
      },
      hint: "A remote agent runs on your own server.",
    },
    {
      path: "model",
      label: "Model",
      kind: "select",
      onlyFor: [""],
      options: Object.fromEntries(["default", ...models].map((role) => [role, role])),
    },
    {
      path: "remote.url",
      label: "URL",
      kind: "text",
      onlyFor: anyRemote,
      placeholder: "https://agent.example/run",
      hint: "The whole endpoint. It is sent each session’s history.",
    },
    {
      path: "remote.headers",
      label: "Headers",
      kind: "headers",
      onlyFor: anyRemote,
      placeholder: "Authorization: Bearer …",
      hint: "Name: value, one to a line. Values are secret. Leave the asterisks to keep one, or replace them all.",
    },
    {
      path: "remote.model",
      label: "Model name",
      kind: "text",
      onlyFor: ["openai"],
      hint: "Sent as the request’s model.",
    },
    {
      path: "remote.timeout",
      label: "Give up after a silence of",
      kind: "text",
      onlyFor: anyRemote,
      placeholder: "2m",
      hint: "Such as 30s or 5m.",
    },
    {
      path: "remote.visitorMayConfirm",
      label: "Visitors decide its approvals",
      kind: "switch",
      onlyFor: ["ag-ui", "ai-sdk"],
      hint: "Otherwise only editors do.",
    },
    {
      path: "remote.retry",
      label: "A run is safe to repeat",
      kind: "switch",
      onlyFor: anyRemote,
      hint: retryRisk,
    },
  ];
}

function instructionsHint(answerer: Answerer): string {
  if (!takesContext(answerer)) return "Not used: only a model or an AG-UI agent is given instructions.";
  const purpose = answerer ? "Sent to the remote agent as context." : "What the model is told.";
  return `${purpose} {name} is filled from the session’s inputs.`;
}

/** The answerer changes only labels and hints. */
export function sectionsFor(models: string[], answerer: Answerer): Section[] {
  const writer = answerer ? "remote agent" : "model";
  return [
    {
      tab: "settings",
      title: "Basics",
      fields: [
        { path: "name", label: "Name", kind: "text", placeholder: "Customer support" },
        {
          path: "id",
          label: "ID",
          kind: "text",
          placeholder: "support",
          hint: "Names the agent in links and in the widget. It cannot be changed.",
        },
      ],
    },
    { tab: "settings", title: "Who answers", fields: answererFields(models) },
    {
      tab: "settings",
      title: "Behaviour",
      fields: [
        {
          path: "instructions",
          label: "Instructions",
          kind: "long",
          placeholder: "You help {userName} with their orders. Be brief and friendly.",
          hint: instructionsHint(answerer),
        },
        {
          path: "channel",
          label: "Meant for",
          kind: "select",
          options: { "": "Any channel", web: "Web chat", whatsapp: "WhatsApp", sms: "SMS" },
        },
        {
          path: "timezone",
          label: "Time zone",
          kind: "text",
          placeholder: "UTC",
          onlyFor: [""],
          hint: "The model is told the date and time there. Such as Europe/Lisbon.",
        },
        {
          path: "uiEngine",
          label: "Rich replies",
          kind: "switch",
          hint: "Cards, choices and forms, and not only text.",
        },
        {
          path: "handoff",
          label: "May ask for a person",
          kind: "switch",
          onByDefault: true,
          onlyFor: ["", "ag-ui"],
          hint: "The session then goes to the top of the list.",
        },
        {
          path: "shareConvoData",
          label: "Knows the user’s details",
          kind: "switch",
          onByDefault: true,
          hint: `The ${writer} is given the name, email, phone and captured variables that a client sends.`,
        },
      ],
    },
    {
      tab: "settings",
      title: "Fixed messages",
      fields: [
        { path: "greeting", label: "Greeting", kind: "long", hint: `If empty, the ${writer} writes one.` },
        { path: "reviewNotice", label: "While a call waits for review", kind: "long" },
        { path: "fallbackMessage", label: "When there is no answer to show", kind: "long" },
      ],
    },
    {
      tab: "settings",
      title: "Links and limits",
      fields: [
        {
          path: "urlPolicy",
          label: "Links in replies",
          kind: "select",
          options: { grounded: "Only from its sources", any: "Any that the model writes" },
        },
        {
          path: "whenBusy",
          label: "A message during a reply",
          kind: "select",
          options: { queue: "Waits its turn", interrupt: "Interrupts the reply", reject: "Is refused" },
        },
        {
          path: "allowedUrls",
          label: "Always allowed links",
          kind: "lines",
          placeholder: "https://shop.example/help/",
          hint: "One to a line. Each allows everything under its path.",
        },
        {
          path: "maxSteps",
          label: answerer ? "Runs in a turn" : "Model calls in a turn",
          kind: "number",
          placeholder: "8",
        },
        { path: "contextTokens", label: "Tokens of history", kind: "number", placeholder: "16000" },
        {
          path: "dailyTokens",
          label: "Tokens a day",
          kind: "number",
          hint: "Once they are spent, messages are refused until midnight UTC.",
        },
        {
          path: "reviewTimeout",
          label: "Decline a review after",
          kind: "text",
          placeholder: "24h",
          hint: "Such as 30m or 24h.",
        },
      ],
    },
    {
      tab: "sharing",
      title: "Your team",
      fields: [
        {
          path: "sharing.editors",
          label: "Editors",
          kind: "lines",
          ownerOnly: true,
          hint: "User names, one to a line. They change the agent, see its sessions and decide reviews.",
        },
        {
          path: "sharing.viewers",
          label: "Viewers",
          kind: "lines",
          ownerOnly: true,
          hint: "They chat with the agent, and see only their own sessions.",
        },
        {
          path: "markings",
          label: "Markings",
          kind: "lines",
          ownerOnly: true,
          wholeLines: true,
          hint: "One to a line. An editor’s key needs all of these to see other people’s sessions.",
        },
        {
          path: "owner",
          label: "Owner",
          kind: "text",
          ownerOnly: true,
          hint: "A user with a key. Only the owner shares or deletes the agent. If empty, the admins own it.",
        },
      ],
    },
    {
      tab: "sharing",
      title: "Visitors",
      fields: [
        {
          path: "public",
          label: "Public",
          kind: "switch",
          ownerOnly: true,
          hint: "Visitors chat with it in the widget, with no key. So can every user of the account.",
        },
        {
          path: "allowedOrigins",
          label: "Allowed sites",
          kind: "lines",
          placeholder: "https://shop.example",
          hint: "One to a line. If empty or *, any site may embed it. Editors can change this too.",
        },
        {
          path: "visitorSecret",
          label: "Visitor secret",
          kind: "secret",
          ownerOnly: true,
          hint: "Verifies visitors’ signed tokens. 16 characters or more. Leave the asterisks to keep it, or replace them all.",
        },
      ],
    },
  ];
}
