import type { NodeId, Scene } from "renew-web";
import { MathUtils, Matrix4, OrthographicCamera, PerspectiveCamera, Vector3 } from "three";

type Lens = { projection: string } & Record<
  "focal_length" | "near" | "far" | `${"horizontal" | "vertical"}_aperture${"" | "_offset"}`,
  number
>;

/** A node's matrix about the origin, with all its precision. */
export function matrixOf(scene: Scene, node: NodeId): Matrix4 {
  const matrix = new Matrix4().fromArray(scene.worldMatrix(node));
  return matrix.setPosition(new Vector3().setFromMatrixPosition(matrix).sub(new Vector3(...scene.origin)));
}

/** Returns a camera that shows all that a scene's camera sees, and more where the view has another shape. */
export function cameraOf(
  scene: Scene,
  node: NodeId,
  aspect: number,
): PerspectiveCamera | OrthographicCamera | undefined {
  const lens = scene.get(node, "renew.Camera") as Lens | undefined;
  if (!lens) return undefined;
  const isFlat = lens.projection === "orthographic";
  const camera = isFlat ? new OrthographicCamera() : new PerspectiveCamera();
  matrixOf(scene, node).decompose(camera.position, camera.quaternion, camera.scale);
  const unit = Math.abs(camera.scale.z);
  camera.scale.setScalar(1);
  [camera.near, camera.far] = [(isFlat ? lens.near : Math.max(lens.near, 1e-4)) * unit, lens.far * unit];

  // Apertures are in tenths of a unit.
  const scale = isFlat ? unit / 10 : 1 / lens.focal_length;
  const height = Math.max(lens.vertical_aperture, lens.horizontal_aperture / aspect) * scale;
  const [width, x, y] = [
    height * aspect,
    lens.horizontal_aperture_offset * scale,
    lens.vertical_aperture_offset * scale,
  ];
  if (camera instanceof PerspectiveCamera) camera.fov = MathUtils.radToDeg(2 * Math.atan(height / 2));
  else Object.assign(camera, { left: -width / 2, right: width / 2, top: height / 2, bottom: -height / 2 });
  camera.setViewOffset(width, height, x, -y, width, height);
  camera.updateMatrixWorld();
  const isSound = [...camera.projectionMatrix.elements, ...camera.matrixWorld.elements].every(
    Number.isFinite,
  );
  return isSound ? camera : undefined;
}
