// A client for Turnway's /interact, /watch and /uploads, with no dependencies.
export type * from "./events";
export type * from "./messages";
export { interact, type Action, type Debug, type InteractOptions, type InteractRequest, type Metadata } from "./interact";
export { randomId, TurnwayError, type Refusal } from "./socket";
export { upload, type Upload } from "./upload";
export { watch, type Subscription, type WatchFrame, type WatchOptions } from "./watch";
