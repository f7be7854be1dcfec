// A client for Turnway's /interact, /watch and /uploads, with no dependencies.
export type * from "./protocol.gen";
export type * from "./types";
export { interact, type InteractOptions, type InteractRequest } from "./interact";
export { randomId, TurnwayError } from "./socket";
export { upload } from "./upload";
export { watch, type Subscription, type WatchFrame, type WatchOptions } from "./watch";
