// If the package's types fell back to `any`, these lines would pass, and fail the check.
import { interact, type Item } from "@turnway/client";
import { TurnView, useConversation } from "@turnway/client/react";

export function Misuse({ item }: { item: Item }) {
  // @ts-expect-error A request needs a convoId.
  void interact("", { agentId: "shop" });
  // @ts-expect-error Only a text has a message.
  console.log(item.payload.message);

  const chat = useConversation({ server: "/", agentId: "shop" });
  // @ts-expect-error There is no such decision.
  chat.decide("call", "maybe");
  // @ts-expect-error There is no such string.
  return <TurnView turn={chat.turns[0]} strings={{ sbumit: "Senden" }} />;
}
