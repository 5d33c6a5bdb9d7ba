import {
  type BufferGeometry,
  DynamicDrawUsage,
  InstancedBufferAttribute,
  InstancedMesh,
  type Material,
  Sphere,
} from "three";

/** Up to this many are culled and sorted by their bounds, which cost their number to find. */
const FEW = 256;

/** Copies of one geometry, in one call for each material, which come and go at a constant cost. */
export class Instances extends InstancedMesh<BufferGeometry, Material | Material[]> {
  /** The draw in each place. */
  readonly draws: number[] = [];
  #colors = new InstancedBufferAttribute(new Float32Array(3), 3);

  /** three.js turns the faces of a mirrored object, but not those of a mirrored instance. */
  constructor(geometry: BufferGeometry, material: Material | Material[], mirrored: boolean) {
    super(geometry, material, 1);
    this.count = 0;
    this.instanceColor = this.#colors;
    this.scale.x = mirrored ? -1 : 1;
    this.updateMatrix();
    this.matrixAutoUpdate = false;
  }

  /** Returns the new draw's place. */
  push(draw: number): number {
    if (this.count === this.instanceMatrix.count) {
      this.dispose();
      this.instanceMatrix = doubled(this.instanceMatrix);
      this.instanceColor = this.#colors = doubled(this.#colors);
    }
    this.draws.push(draw);
    return this.count++;
  }

  /** Frees a place, and returns the draw that has moved there, if one has. */
  take(place: number): number | undefined {
    const [last, moved] = [--this.count, this.draws.pop()];
    if (moved === undefined || place === last) return undefined;
    this.instanceMatrix.copyAt(place, this.instanceMatrix, last);
    this.#colors.copyAt(place, this.#colors, last);
    this.draws[place] = moved;
    return moved;
  }

  write(place: number, matrix: Float32Array, color: Float32Array): void {
    const { array } = this.instanceMatrix;
    array.set(matrix, 16 * place);
    for (let column = 0; column < 4 && this.scale.x < 0; column++) {
      array[16 * place + 4 * column] = -(matrix[4 * column] ?? 0);
    }
    this.#colors.array.set(color, 3 * place);
  }

  /** Call it after any of those. */
  upload(): void {
    this.instanceMatrix.needsUpdate = this.#colors.needsUpdate = true;
    this.frustumCulled = this.count <= FEW;
    this.boundingSphere = this.frustumCulled ? null : new Sphere(undefined, Number.MAX_VALUE);
    this.boundingBox = null;
  }
}

function doubled({ array, itemSize }: InstancedBufferAttribute): InstancedBufferAttribute {
  const numbers = new Float32Array(2 * array.length);
  numbers.set(array);
  return new InstancedBufferAttribute(numbers, itemSize).setUsage(DynamicDrawUsage);
}
