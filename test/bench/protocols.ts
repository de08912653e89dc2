/** Each protocol at 100 and 1,000 tests, beside plain HTTP on the same server. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { startMariadb } from '../support/mariadb.ts';
import { figure, interleave, row, table, write } from './measure.ts';
import { cases, runJson, testOf } from './suites.ts';

const check = (kind, path, spec) => (id) =>
  testOf(id, kind, { ...spec(id), assertions: [{ path, op: 'equals', value: id }] });
const query = 'query ($id: Int) { item(id: $id) { id } }';

const workloads = {
  'HTTP/1.1': check('http', 'body.id', (id) => ({ target: 'api', path: `/items/${id}` })),
  'HTTP/2': check('http', 'body.id', (id) => ({ target: 'http2', path: `/items/${id}` })),
  GraphQL: check('http', 'body.data.item.id', (id) => ({
    target: 'api',
    path: '/graphql',
    graphql: { query, variables: { id } },
  })),
  'Event streams': check('http', 'events[2].data.id', (id) => ({
    target: 'api',
    path: `/events/${id}`,
    stream: { events: 3 },
  })),
  WebSockets: check('websocket', 'messages[0].id', (id) => ({ target: 'api', path: '/', send: [{ id }], receive: 1 })),
  MariaDB: check('sql', 'rows[0].id', (id) => ({ target: 'mariadb', query: 'SELECT ? + 0 AS id', params: [id] })),
  'Rolled-back writes': check('sql', 'rows[0].n', (id) => ({
    requires: ['writes'],
    rollback: true,
    query: 'INSERT INTO items VALUES ($1) RETURNING n',
    params: [id],
  })),
  'OpenAI Responses': (id) =>
    testOf(id, 'agent', {
      agent: 'a',
      question: `Weather ${id}?`,
      assertions: [{ path: 'answer', op: 'contains', value: 'sunny' }],
    }),
};

export async function benchProtocols({ databaseUrl }, only) {
  const servers = fork(join(import.meta.dirname, 'protocol-servers.mjs'), { execArgv: [] });
  const [[[url, http2Url]], mariadb] = await Promise.all([once(servers, 'message'), startMariadb()]);
  const environment = write('protocols.env.json', {
    name: 'bench',
    labels: ['writes'],
    targets: {
      api: { type: 'http', url },
      http2: { type: 'http', url: http2Url, httpVersion: '2' },
      database: { type: 'postgres', url: databaseUrl },
      mariadb: { type: 'mysql', url: mariadb.url },
      agents: { type: 'agent', protocol: 'openai-responses', url: `${url}/v1` },
    },
  });
  try {
    table('Protocols', 'Work', '100 tests', '1,000 tests');
    for (const [title, make] of Object.entries(workloads).filter(([title]) => only.test(title))) {
      const tests = (count) => cases(count).map(({ id }) => make(id));
      const sides = [100, 1000].map((count) => () => runJson(tests(count), '--env', environment));
      row(title, ...(await interleave(sides, 3)).map(figure));
    }
  } finally {
    servers.disconnect();
    await mariadb.stop();
  }
}
