import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { RunConflict } from '../store/recording.ts';
import { authoringRoutes } from './authoring/routes.ts';
import { guard, publicPath } from './guard.ts';
import { pageAssets } from './page/index.ts';
import { ProjectStates } from './project-states.ts';
import { publicPage } from './public-status.tsx';
import { readRoutes } from './read-routes.ts';
import { Busy, Runs } from './runs.ts';
import type { ServerSettings } from './settings.ts';
import { silenceRoutes } from './silence-routes.ts';
import { StoreWatch } from './store-watch.ts';
import { Watchdog } from './watchdog.ts';
import { writeRoutes } from './write-routes.ts';

const stopGraceMs = 5000;

function appOf(settings: ServerSettings, runs: Runs, started: Promise<void>): Hono {
  const app = new Hono();
  app.use((_, next) => started.then(next));
  app.route('/', guard(settings));
  for (const [path, { type, body }] of Object.entries(pageAssets))
    app.get(path, (context) => context.body(body, 200, { 'content-type': type }));
  const states = new ProjectStates(settings, runs.storeWatch);
  app
    .route('/', readRoutes(settings, states))
    .route('/', writeRoutes(settings, runs))
    .route('/', silenceRoutes(settings));
  if (settings.publicStatus) {
    const html = publicPage(states);
    app.get(publicPath, async (context) => context.html(await html()));
  }
  if (settings.authoring) app.route('/', authoringRoutes(settings, runs));
  app.notFound((context) => context.json({ error: 'no such route' }, 404));
  return app.onError((error, context) => {
    if (error instanceof HTTPException) return context.json({ error: error.message }, error.status);
    if (error instanceof InvalidInput)
      return context.json({ error: error.message }, error instanceof RunConflict ? 409 : 400);
    // Usually a store failure, so 503 tells the client to retry.
    return context.json({ error: settings.store.errorText(error) }, error instanceof Busy ? 429 : 503);
  });
}

export async function startServer(settings: ServerSettings): Promise<{ url: string; close(): Promise<void> }> {
  const { host, port } = settings;
  const runs = new Runs(settings, new StoreWatch(settings));
  const watchdog = new Watchdog(settings, runs);
  const server = createServer();
  // Bind the port first, so that a server which cannot start changes nothing in the store.
  await once(server.listen(port, host), 'listening').catch(({ code }) => {
    throw new Error(`cannot listen on ${host}:${port}: ${code === 'EADDRINUSE' ? 'the port is in use' : code}`);
  });
  const started = watchdog.start();
  server.on('request', getRequestListener(appOf(settings, runs, started).fetch));
  await started;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      await runs.close(stopGraceMs);
      await watchdog.close();
      server.close().closeAllConnections();
    },
  };
}
