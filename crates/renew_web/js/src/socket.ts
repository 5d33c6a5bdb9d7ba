/** The pause before the next connection doubles from the first of these to the second, in ms. */
const PAUSES = [100, 2000] as const;
/** A server says something every second. One that says nothing for this many is gone. */
const PATIENCE = 15;
/** Nothing more is sent while this many bytes wait. */
const ROOM = 256 << 10;

export interface SocketHandlers {
  message(message: Uint8Array): void;
  lost(reason: string): void;
}

/** A WebSocket that greets, and connects again after each loss until it is closed. */
export class Socket {
  readonly #address: URL;
  readonly #greeting: Uint8Array;
  #handlers: SocketHandlers | undefined;
  #socket: WebSocket | undefined;
  #pause: number = PAUSES[0];
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(address: URL, greeting: Uint8Array) {
    this.#address = address;
    this.#greeting = greeting;
  }

  open(handlers: SocketHandlers): void {
    this.#handlers = handlers;
    const socket = new WebSocket(this.#address);
    let reason = `${this.#address.host} cannot be reached, or does not allow this page's origin`;
    // Ticks are counted, not time, so that a page which was busy or asleep blames no server.
    let silence = 0;
    this.#timer = setInterval(() => {
      if (++silence > PATIENCE) this.drop("the server does not answer");
    }, 1000);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      reason = "the server has closed the connection";
      socket.send(this.#greeting as Uint8Array<ArrayBuffer>);
    };
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
      silence = 0;
      handlers.message(new Uint8Array(data));
    };
    socket.onclose = socket.onerror = () => this.drop(reason);
    this.#socket = socket;
  }

  /** Sends what `poll` gives, for as long as there is room. */
  flush(poll: () => Uint8Array | undefined): void {
    const socket = this.#socket;
    while (socket?.readyState === WebSocket.OPEN && socket.bufferedAmount < ROOM) {
      const message = poll();
      if (!message) break;
      socket.send(message as Uint8Array<ArrayBuffer>);
    }
  }

  /** Says that this connection has worked, so that the next is tried soon. */
  trust(): void {
    this.#pause = PAUSES[0];
  }

  /** Ends this connection, and plans the next. */
  drop(reason: string): void {
    const handlers = this.#handlers;
    if (!handlers) return;
    this.close();
    this.#timer = setTimeout(() => this.open(handlers), this.#pause * (0.75 + Math.random() / 2));
    this.#pause = Math.min(2 * this.#pause, PAUSES[1]);
    handlers.lost(reason);
  }

  close(): void {
    const socket = this.#socket;
    clearTimeout(this.#timer);
    this.#socket = this.#handlers = undefined;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
    socket.close();
  }
}
