/** What starting a server takes. Benchmarks use it too, so nothing here depends on vitest. */
import { once } from 'node:events';
import { createServer } from 'node:net';

/** A loopback port that was free a moment ago, and so refuses connections. */
export async function closedPort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Waits until a check gives something truthy, and gives that. */
export async function eventually(check, ms = 60_000) {
  for (const end = Date.now() + ms; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 25))) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`this never became true: ${check}`);
}
