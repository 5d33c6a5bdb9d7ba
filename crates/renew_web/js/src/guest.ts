import { Core } from "#wasm";
import { Emitter } from "./emitter.js";
import type { Socket } from "./socket.js";
import type { Changes, Session, Status } from "./types.js";

export interface SceneEvents {
  status: Status;
  /** Nodes have changed, by your edits or by others'. */
  change: Changes;
  session: Session;
  /** The origin has moved, and with it every matrix and draw. */
  origin: undefined;
}

/** An edit is not in the scene, and has been rolled back. */
export class RefusedError extends Error {
  override name = "RefusedError";

  constructor(
    /** What the edit was committed as. */
    readonly edit: string,
    reason: string,
  ) {
    super(reason);
  }
}

interface Verdict {
  edit: number;
  name?: string;
  refusal?: string;
}

/** How often what is due is sent even if nothing comes, in ms. */
const TICK = 50;
const TRAPPED = "the client has crashed, perhaps for lack of memory";

/** The part of a `Scene` that keeps the WebAssembly client and the socket in step. */
export class Guest extends Emitter<SceneEvents> {
  readonly #socket: Socket;
  readonly #waiting = new Map<number, { resolve(): void; reject(error: Error): void }>();
  readonly #ticks = setInterval(() => this.#update(), TICK);
  /** Its messages run after those at hand, and unlike timers are not slowed in a hidden tab. */
  readonly #bell = new MessageChannel();
  #isRung = false;
  #core: Core | undefined;
  #status: Status = { state: "joining", progress: { nodes: 0, total: 0, bytes: 0 } };
  #sessionText = "";
  #session: Session | undefined;

  /** Call `connect` instead. */
  constructor(socket: Socket) {
    super();
    this.#socket = socket;
    this.#bell.port1.onmessage = () => this.#update();
    socket.open({ message: (it) => this.#receive(it), lost: (reason) => this.#lose(reason) });
  }

  get status(): Status {
    return this.#status;
  }

  get session(): Session {
    return this.#session ?? JSON.parse(this.core.session());
  }

  /** Leaves, and frees the scene. Edits that are not answered may or may not be stored. */
  close(): void {
    const hasFailed = this.#status.state === "failed";
    this.#end({ state: "closed" });
    if (!hasFailed) this.#core?.free();
    this.#core = undefined;
  }

  protected get core(): Core {
    if (!this.#core) throw new Error("the scene is closed");
    return this.#core;
  }

  /** The client, for a call that changes what is to be shown or sent. */
  protected get writing(): Core {
    this.#ring();
    return this.core;
  }

  protected verdict(edit: number | undefined): Promise<void> {
    if (edit === undefined) return Promise.resolve();
    if (this.#isOver) return Promise.reject(new Error("the connection has ended"));
    return new Promise((resolve, reject) => this.#waiting.set(edit, { resolve, reject }));
  }

  get #isOver(): boolean {
    return ["denied", "failed", "closed"].includes(this.#status.state);
  }

  #ring(): void {
    if (!this.#isRung) this.#bell.port2.postMessage(null);
    this.#isRung = true;
  }

  #receive(message: Uint8Array): void {
    this.#orDrop(() => {
      if (this.#core) this.#core.receive(message);
      else this.#core = new Core(message, crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n);
      this.#ring();
    });
  }

  #orDrop<T>(call: () => T): T | undefined {
    try {
      return call();
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      const [state] = reason.split(": ");
      if (state === "denied" || state === "failed")
        this.#end({ state, reason: reason.slice(state.length + 2) });
      else if (error instanceof WebAssembly.RuntimeError) this.#end({ state: "failed", reason: TRAPPED });
      else this.#socket.drop(reason);
      return undefined;
    }
  }

  #update(): void {
    this.#isRung = false;
    const core = this.#core;
    const verdicts = core && this.#orDrop(() => core.update(performance.now()));
    if (!core || !verdicts) return;
    this.#socket.flush(() => core.poll(performance.now()));
    const [session, isSynced] = [core.session(), core.is_synced()];
    const [nodes = 0, total = 0, bytes = 0] = core.progress();
    const isJoining = this.#status.state === "joining" && !isSynced;
    if (isJoining) {
      this.#setStatus({ state: "joining", progress: { nodes, total, bytes } });
      return;
    }

    // From here on a listener may close the scene.
    const changes = take(core.changes(), ({ changed, removed, structure }) => ({
      changed,
      removed,
      structure,
    }));
    const isNewSession = session !== this.#sessionText;
    if (isNewSession) [this.#sessionText, this.#session] = [session, JSON.parse(session)];
    for (const { edit, name = "", refusal } of JSON.parse(verdicts) as Verdict[]) {
      const waiting = this.#waiting.get(edit);
      this.#waiting.delete(edit);
      if (refusal === undefined) waiting?.resolve();
      else waiting?.reject(new RefusedError(name, refusal));
    }
    if (changes) this.emit("change", changes);
    if (isNewSession && this.#session) this.emit("session", this.#session);
    if (isSynced && this.#status.state !== "live" && !this.#isOver) {
      this.#socket.trust();
      this.#setStatus({ state: "live" });
    }
  }

  #lose(reason: string): void {
    this.#core?.disconnect();
    this.#setStatus({ state: "reconnecting", reason });
  }

  #end(status: Status): void {
    if (this.#status.state === "closed") return;
    this.#socket.close();
    this.#bell.port1.close();
    clearInterval(this.#ticks);
    for (const { reject } of this.#waiting.values()) reject(new Error("the connection has ended"));
    this.#waiting.clear();
    this.#setStatus(status);
  }

  #setStatus(status: Status): void {
    this.#status = status;
    this.emit("status", status);
  }
}

/** Copies a value out of WebAssembly's memory, and frees it there. */
export function take<From extends { free(): void }, To>(value: From, copy: (value: From) => To): To;
export function take<From extends { free(): void }, To>(
  value: From | undefined,
  copy: (value: From) => To,
): To | undefined;
export function take<From extends { free(): void }, To>(
  value: From | undefined,
  copy: (value: From) => To,
): To | undefined {
  try {
    return value && copy(value);
  } finally {
    value?.free();
  }
}
