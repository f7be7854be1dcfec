// Meta's and Twilio's ends of a channel, on loopback: they take sends, and sign the webhooks that a test posts.
import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import type { Turnway } from "./harness";
import { listen } from "./loopback";

const whatsapp = {
  id: "wa",
  type: "whatsapp",
  phoneNumberId: "22",
  accessToken: "access-token",
  appSecret: "app-secret",
  verifyToken: "verify-token",
};
const twilio = {
  id: "sms",
  type: "twilio",
  accountSid: `AC${"0".repeat(32)}`,
  authToken: "auth-token",
  from: "+15550100",
};

export interface Sent {
  id: string;
  /** The words that the phone would show. */
  body: string;
}

interface GraphMessage {
  status?: string;
  to?: string;
  text?: { body: string };
  interactive?: { body: { text: string } };
}

export async function startCarriers() {
  const sent: Sent[] = [];

  function accept(prefix: string, body: string): string {
    const id = prefix + randomUUID().replaceAll("-", "");
    sent.push({ id, body });
    return id;
  }

  function answer(path: string | undefined, authorization: string | undefined, body: string): [number, object] {
    if (path?.endsWith(`/${whatsapp.phoneNumberId}/messages`)) {
      if (authorization !== `Bearer ${whatsapp.accessToken}`) {
        return [401, { error: { code: 190, message: "Invalid access token" } }];
      }

      const message = JSON.parse(body) as GraphMessage;
      if (message.status === "read") return [200, { success: true }];
      const words = message.text?.body ?? message.interactive?.body.text;
      if (!message.to || !words) return [400, { error: { code: 131008, message: "Required parameter is missing" } }];
      return [200, { messages: [{ id: accept("wamid.", words) }] }];
    }
    if (path !== `/2010-04-01/Accounts/${twilio.accountSid}/Messages.json`) return [404, { message: "Not found" }];
    if (authorization !== `Basic ${btoa(`${twilio.accountSid}:${twilio.authToken}`)}`) {
      return [401, { code: 20003, message: "Authenticate" }];
    }

    const words = new URLSearchParams(body).get("Body");
    if (!words || words.length > 1600) {
      return [400, { code: words ? 21617 : 21602, message: "The body is missing or too long" }];
    }

    return [201, { sid: accept("SM", words), status: "queued" }];
  }

  const { url, stop } = await listen(
    createServer(
      (request, response) =>
        void text(request).then((body) => {
          const [status, reply] = answer(request.url, request.headers.authorization, body);
          response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(reply));
        }),
    ),
  );

  return {
    sent,
    stop,
    channelsOf: (agent: string) =>
      [whatsapp, twilio].map((channel) => ({
        ...channel,
        agent,
        baseUrl: url,
        burstWindow: "10ms",
        orderWait: "10ms",
      })),
  };
}

async function post(address: string, headers: Record<string, string>, body: string) {
  const response = await fetch(address, { method: "POST", headers, body });
  assert.ok(response.ok, `the webhook was refused: ${response.status} ${await response.text()}`);
}

/** A customer on WhatsApp, and Meta's reports about what was sent to them. */
export function whatsAppUser(server: Turnway, name: string, number: string) {
  const timestamp = () => String(Math.floor(Date.now() / 1000));

  function notify(value: object) {
    const change = { field: "messages", value: { metadata: { phone_number_id: whatsapp.phoneNumberId }, ...value } };
    const body = JSON.stringify({ object: "whatsapp_business_account", entry: [{ id: "1", changes: [change] }] });
    const signature = `sha256=${createHmac("sha256", whatsapp.appSecret).update(body).digest("hex")}`;
    return post(
      `${server.url}/channels/${whatsapp.id}`,
      { "Content-Type": "application/json", "X-Hub-Signature-256": signature },
      body,
    );
  }

  return {
    say: (body: string) =>
      notify({
        contacts: [{ profile: { name }, wa_id: number }],
        messages: [{ from: number, id: `wamid.${randomUUID()}`, timestamp: timestamp(), type: "text", text: { body } }],
      }),
    report: ({ id }: Sent, status: string, errors?: object[]) =>
      notify({ statuses: [{ id, status, timestamp: timestamp(), recipient_id: number, errors }] }),
  };
}

export function sendSms(server: Turnway, From: string, Body: string) {
  const address = `${server.url}/channels/${twilio.id}`;
  const fields = new URLSearchParams({
    MessageSid: `SM${randomUUID().replaceAll("-", "")}`,
    AccountSid: twilio.accountSid,
    From,
    To: twilio.from,
    Body,
    NumMedia: "0",
  });
  fields.sort();
  const signature = createHmac("sha1", twilio.authToken)
    .update(address + [...fields].flat().join(""))
    .digest("base64");

  return post(
    address,
    { "Content-Type": "application/x-www-form-urlencoded", "X-Twilio-Signature": signature },
    fields.toString(),
  );
}
