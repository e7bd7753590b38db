import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

export const LOOPBACK = "127.0.0.1";
const DEFAULT_PORT = 8787;

export function readPort(setting: string | undefined): number {
  const port = setting?.trim() ? Number(setting) : DEFAULT_PORT;
  if (Number.isInteger(port) && port >= 1 && port <= 65_535) return port;
  throw new Error(`PORT must be a whole number from 1 to 65535, not "${setting}".`);
}

/** The system's error code if the port cannot be listened on, else null. */
export async function listenError(port: number): Promise<string | null> {
  const probe = createServer((socket) => socket.destroy()).listen(port, LOOPBACK);
  try {
    await once(probe, "listening");
  } catch (error) {
    return (error as NodeJS.ErrnoException).code ?? String(error);
  }
  await once(probe.close(), "close");
  return null;
}

/** Takes a free port, and keeps it for as long as this process lives, and no longer. */
export async function holdAnyPort(): Promise<number> {
  const holder = createServer((socket) => socket.destroy()).listen(0, LOOPBACK);
  await once(holder, "listening");
  return (holder.unref().address() as AddressInfo).port;
}

export async function assertPortFree(port: number): Promise<void> {
  const code = await listenError(port);
  if (code === null) return;
  const cause = code === "EADDRINUSE" ? "is in use" : `cannot be opened (${code})`;
  throw new Error(`Port ${port} ${cause}. Set PORT to another one.`);
}
