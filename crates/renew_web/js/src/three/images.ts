import {
  ClampToEdgeWrapping,
  MirroredRepeatWrapping,
  NoColorSpace,
  RepeatWrapping,
  SRGBColorSpace,
  Texture as ThreeTexture,
} from "three";
import type { Draws, Texture } from "../index.js";
import { Shared } from "./shared.js";

const WRAPS = {
  black: ClampToEdgeWrapping,
  clamp: ClampToEdgeWrapping,
  mirror: MirroredRepeatWrapping,
  repeat: RepeatWrapping,
};

/** A texture that is being decoded. One that the browser cannot read never becomes ready. */
export class Image {
  readonly texture = new ThreeTexture<ImageBitmap>();
  /** In the form of a uniform. */
  readonly isReady = { value: false };

  dispose(): void {
    this.texture.dispose();
    if (this.isReady.value) this.texture.image.close();
  }
}

/** The images that are in use. */
export class Images {
  readonly #draws: Draws;
  readonly #onReady: () => void;
  readonly #all = new Shared<string, Image>();

  constructor(draws: Draws, onReady: () => void) {
    this.#draws = draws;
    this.#onReady = onReady;
  }

  acquire(source: Texture): Image {
    return this.#all.acquire(keyOf(source), () => {
      const image = new Image();
      const { texture } = image;
      [texture.wrapS, texture.wrapT] = [WRAPS[source.wrap[0]], WRAPS[source.wrap[1]]];
      texture.colorSpace = source.srgb ? SRGBColorSpace : NoColorSpace;
      texture.anisotropy = 4;
      const file = new Blob([(this.#draws.image(source) ?? "") as BlobPart]);
      const options = {
        imageOrientation: "flipY",
        premultiplyAlpha: "none",
        colorSpaceConversion: "none",
      } as const;
      const show = (bitmap: ImageBitmap) => {
        texture.image = bitmap;
        texture.needsUpdate = image.isReady.value = true;
        this.#onReady();
      };
      createImageBitmap(file, options).then(show, () => {});
      return image;
    });
  }

  release(source: Texture): void {
    this.#all.release(keyOf(source));
  }
}

function keyOf({ image, wrap, srgb }: Texture): string {
  return `${image} ${wrap} ${srgb}`;
}
