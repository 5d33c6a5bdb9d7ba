export { SceneObject } from "./scene-object.js";
