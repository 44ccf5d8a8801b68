import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";

/** Listens on a loopback port that the system picks. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/**
 * A port for a server that will be restarted. It lies below the range from which the system picks,
 * so nothing takes it while the server is down, and each worker has a range of its own.
 */
export async function freePort(): Promise<number> {
  const first = 20_000 + (Number(process.env.TEST_PARALLEL_INDEX ?? 0) % 10) * 1000;
  for (;;) {
    const port = first + Math.floor(Math.random() * 1000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
    } catch {
      continue;
    }
    await once(server.close(), "close");
    return port;
  }
}
