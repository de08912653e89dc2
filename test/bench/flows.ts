/** Flows that create, read, change and delete an item, on a server that is 20 ms away over TLS. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { certificatesIn } from '../support/openssl.ts';
import { scratch, verdict, write } from './measure.ts';

const step = (method, path, status, id, name, body = '') => `        - kind: http
          spec:
            target: far
            method: ${method}
            path: ${path}${body && `\n            body: ${body}`}
            assertions:
              - status equals ${status}
              - body.id equals ${id}
              - body.name equals ${name}
`;

const flow = ({ id, expected }) => `  - key: flow.${id}
    requirement: ITEMS
    name: Item ${id} comes and goes
    kind: flow
    spec:
      steps:
${step('POST', '/items', 201, id, 'new', `{ id: ${id}, name: new }`)}          capture:
            id: body.id
${step('GET', '/items/${captured.id}', 200, expected, `item ${id}`)}${step('PUT', '/items/${captured.id}', 200, id, 'changed', '{ name: changed }')}${step('DELETE', '/items/${captured.id}', 200, id, `item ${id}`)}`;

export async function farFlows() {
  const { ca, server: certificate } = certificatesIn(scratch);
  const server = fork(join(import.meta.dirname, 'far-server.ts'));
  server.send(certificate);
  const url = `https://127.0.0.1:${(await once(server, 'message'))[0]}`;
  server.unref();
  server.channel.unref();
  const environment = write('far.env.json', { name: 'bench', targets: { far: { type: 'http', url, tls: { ca } } } });
  const transfer = (method, path, body?) =>
    `url = ${url}${path}\nrequest = ${method}\ncacert = ${write('ca.pem', ca)}\n${body ? `json = ${JSON.stringify(JSON.stringify(body))}\n` : ''}`;
  return {
    ours: (all) =>
      verdict('run', write('flows.yaml', `project: bench\ntests:\n${all.map(flow).join('')}`), '--env', environment),
    curl(all) {
      const transfers = all.flatMap(({ id }) => [
        transfer('POST', '/items', { id, name: 'new' }),
        transfer('GET', `/items/${id}`),
        transfer('PUT', `/items/${id}`, { name: 'changed' }),
        transfer('DELETE', `/items/${id}`),
      ]);
      const flags = '--silent --parallel --parallel-immediate --parallel-max 16 --config'.split(' ');
      return ['curl', ...flags, write('flows.curl', transfers.join('next\n'))];
    },
  };
}
