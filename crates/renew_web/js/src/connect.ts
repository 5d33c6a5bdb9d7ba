import init, { Core } from "#wasm";
import { Scene } from "./scene.js";
import { Socket } from "./socket.js";
import type { Progress } from "./types.js";

export interface ConnectOptions {
  /** In hexadecimal. By default it is the link's fragment. */
  token?: string;
  onProgress?: (progress: Progress) => void;
}

export class ConnectError extends Error {
  override name = "ConnectError";

  /** Only after `"lost"` can another try end otherwise. */
  constructor(
    readonly code: "link" | "denied" | "failed" | "lost",
    message: string,
  ) {
    super(message);
  }
}

let loading: Promise<unknown> | undefined;

/**
 * Loads the WebAssembly module, once. `connect` does so by itself, from beside the script. Call this first
 * where that will not do, as in Node.
 */
export async function load(module?: URL | string | BufferSource): Promise<void> {
  loading ??= init({ module_or_path: module ?? new URL("renew_bg.wasm", import.meta.url) });
  await loading.catch((error: unknown) => {
    loading = undefined;
    throw error;
  });
}

/**
 * Joins the scene at a link such as `http://localhost:8080/#TOKEN`, and resolves once all of it has come.
 * From then on it connects again whenever it must.
 */
export async function connect(link: string | URL, options: ConnectOptions = {}): Promise<Scene> {
  const { address, token } = parse(link, options.token);
  await load();
  return new Promise((resolve, reject) => {
    const scene: Scene = new Scene(new Socket(address, Core.greeting(token)));
    const stop = scene.on("status", (status) => {
      if (status.state === "joining") return options.onProgress?.(status.progress);
      stop();
      if (status.state === "live") return resolve(scene);
      scene.close();
      const reason = status.state === "closed" ? "closed" : status.reason;
      reject(
        new ConnectError(
          status.state === "denied" || status.state === "failed" ? status.state : "lost",
          reason,
        ),
      );
    });
  });
}

/** No error quotes the link, which is a secret. */
function parse(link: string | URL, given?: string): { address: URL; token: Uint8Array } {
  const page = URL.canParse(link) ? new URL(link) : undefined;
  if (!page || !/^(http|ws)s?:$/.test(page.protocol)) {
    throw new ConnectError("link", "a link starts with http:// or https://");
  }
  const digits = given ?? page.hash.slice(1);
  if (!/^([0-9a-f]{2})*$/i.test(digits) || (digits === "" && given === undefined)) {
    throw new ConnectError("link", "a link ends with # and a token, in hexadecimal");
  }
  const address = new URL("socket", page);
  address.protocol = page.protocol.replace("http", "ws");
  const token = Uint8Array.from(digits.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  return { address, token };
}
