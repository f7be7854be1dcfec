// The main entry of @turnway/client. Every name here is a promise to users, so add few.
export { interact, randomId, TurnwayError, upload, watch } from "../client";
export type {
  InteractOptions,
  InteractRequest,
  Item,
  Metadata,
  Review,
  TurnProps,
  WatchFrame,
  WatchOptions,
} from "../client";
