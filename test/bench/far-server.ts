// A server over TLS, 20 ms away, that keeps items.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { relayTo } from '../support/relay.ts';

const [certificate] = await once(process, 'message');
const server = createServer(certificate, async (request, response) => {
  const sent = JSON.parse((await text(request)) || '{}');
  const id = Number(request.url.split('/')[2] ?? sent.id);
  response.writeHead(request.method === 'POST' ? 201 : 200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ id, name: sent.name ?? `item ${id}` }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const relay = relayTo(server.address().port, 20);
await once(relay.listen(0, '127.0.0.1'), 'listening');
process.send(relay.address().port);
process.on('disconnect', () => process.exit());
