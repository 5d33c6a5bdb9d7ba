export { ConnectError, type ConnectOptions, connect, load } from "./connect.js";
export type { Batch, DrawChanges, Draws, Input, Surface, Texture, Vertices } from "./draws.js";
export { RefusedError, Scene, type SceneEvents } from "./scene.js";
export type * from "./types.js";
