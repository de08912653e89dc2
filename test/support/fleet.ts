import { afterEach } from 'vitest';
import { createDatabase } from './postgres.ts';
import { eventually, serve } from './servers.ts';
import { startServer } from './stores.ts';
import { projectWith, start, testOf, verdict } from './verdict.ts';

const workers = [];
afterEach(() =>
  Promise.all(
    workers.splice(0).map(({ child, done }) => {
      child.kill('SIGKILL');
      return done;
    }),
  ),
);

/** A browser test that opens the page of its key, and expects a text there. */
export const pageTest = (key, { text = 'Hello', ...spec } = {}, fields = {}) =>
  testOf(
    key,
    'browser',
    {
      steps: [
        { action: 'open', path: `/${key}`, timeoutMs: 100_000 },
        { action: 'expectText', text, timeoutMs: text === 'Hello' ? 20_000 : 200 },
      ],
      ...spec,
    },
    fields,
  );

export const sqlTest = testOf('sql', 'sql', {
  query: 'select 1 as one',
  assertions: [{ path: 'rows[0].one', op: 'equals', value: 1 }],
});

/** A site that says Hello. Pages whose names start with `held` do not answer until `release`. */
async function heldSite() {
  const { promise, release } = gateOf();
  const site = await serve(async ({ path }, response) => {
    if (path.startsWith('/held')) await promise;
    response.setHeader('content-type', 'text/html').end('<h1>Hello</h1>');
  });
  return { ...site, release, visits: (key) => site.requests.filter(({ path }) => path === `/${key}`).length };
}

function gateOf() {
  let release = () => {};
  const promise = new Promise((resolve) => {
    release = resolve;
  });
  return { promise, release };
}

/**
 * A server with `--fleet`, whose environment has only a database. `worker()` starts a worker in a folder of its own,
 * with no manifest, whose environment has only the site. All end with the test.
 */
export async function startFleet(tests, { args = [], environment = {}, store = undefined, targets = {} } = {}) {
  store ??= await createDatabase();
  const site = await heldSite();
  const described = { watchdog: { enabled: false }, ...environment };
  const cwd = projectWith(
    tests,
    { database: { type: 'postgres', url: store }, ...targets },
    { environment: described },
  );
  const server = await startServer(cwd, ['--fleet', '--store', store, ...args]);

  async function worker({ app = {}, others = {}, args = [], env = {}, ...own } = {}) {
    const targets = { app: { type: 'http', url: site.url, ...app }, ...others };
    const home = projectWith('', targets, { environment: { name: environment.name ?? 'test', ...own } });
    const started = start(['worker', '--store', store, ...args], { cwd: home, env });
    workers.push(started);
    await eventually(() => {
      if (started.child.exitCode !== null) throw new Error(started.output.stderr);
      return started.output.stderr.includes('is ready');
    });
    return { ...started, home };
  }

  return {
    ...{ ...server, store, site, cwd, worker },
    begin: async (request = undefined) => (await server.post('/api/runs', request)).runId,
    gate: (...flags) => verdict(['gate', '--server', server.url, ...flags]),
    alerts: async () => (await server.get('/api/alerts')).map((alert) => alert.type),
    view: async () => (await server.get('/api/overview')).fleet,
  };
}

export const verdictsOf = ({ results }) => Object.fromEntries(results.map(({ key, verdict }) => [key, verdict]));
