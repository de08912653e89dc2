// Node's own servers, for the protocols that a bare socket cannot speak in a few lines.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { text } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';

const reply = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'It is sunny.' }] };

async function answer(request, response) {
  const [, kind, id] = request.url.split('/');
  const send = (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  const sent = await text(request);
  if (kind === 'graphql') return send({ data: { item: JSON.parse(sent).variables } });
  if (kind === 'v1') return send({ object: 'response', status: 'completed', output: [reply] });
  if (kind !== 'events') return send({ id: Number(id) });
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: {"id":${id}}\n\n`.repeat(3));
}

const servers = [createServer(answer), createHttp2Server(answer)];
new WebSocketServer({ server: servers[0] }).on('connection', (socket) =>
  socket.on('error', () => {}).on('message', (data) => socket.send(String(data))),
);
await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
process.send(servers.map((server) => `http://127.0.0.1:${server.address().port}`));
process.on('disconnect', () => process.exit());
