export interface SocketEvents {
  opened(): void;
  received(bytes: Uint8Array): void;
  closed(code: number, reason: string): void;
}

export interface Socket {
  send(bytes: Uint8Array<ArrayBuffer>): void;
  /** The bytes that the network has not taken yet. */
  unsent(): number;
  /** No event follows a close. */
  close(): void;
}

export type Dial = (events: SocketEvents) => Socket;

/** Dials the gateway that served the page, beneath the page's own path. */
export function dialGateway(pageUrl: string, path = "ws/v2"): Dial {
  const url = new URL(path, pageUrl);
  url.protocol = url.protocol === "https:" ? "wss:" : "ws:";
  return (events) => {
    const socket = new WebSocket(url, "liveagent.v2.pb");
    socket.binaryType = "arraybuffer";
    socket.onopen = () => events.opened();
    socket.onclose = (event) => events.closed(event.code, event.reason);
    socket.onmessage = (event: MessageEvent<unknown>) => {
      if (event.data instanceof ArrayBuffer) events.received(new Uint8Array(event.data));
    };
    return {
      send: (bytes) => socket.send(bytes),
      unsent: () => socket.bufferedAmount,
      close() {
        socket.onopen = socket.onclose = socket.onmessage = null;
        socket.close();
      },
    };
  };
}
