// The server under test. It speaks just enough HTTP on a bare socket, so that the runners are timed and not it.
import { createServer } from 'node:net';

const page = (id) => `<!doctype html><title>Item ${id}</title><link rel="icon" href="data:,">
<h1>Item ${id}</h1><label>Note <input></label><button>Save</button><p id="saved"></p>
<script>document.querySelector('button').onclick = () => {
  saved.textContent = 'Saved ' + document.querySelector('input').value;
};</script>`;

const item = (id) => ({ id, name: `item ${id}`, price: id + 0.25, tags: ['a', 'b'] });
const lists = new Map();

function answer(path) {
  const [, kind, number] = path.split(/[/?]/);
  const id = Number(number);
  if (kind === 'pages') return ['text/html', page(id)];
  if (kind === 'texts') return ['text/html', `<p>${path}</p>`.padEnd(id, '<p>Lorem ipsum dolor sit amet.</p>\n')];
  if (kind === 'agent') return ['application/json', '{"answer":"It is sunny.","refused":false,"toolCalls":[]}'];
  if (kind !== 'lists') return ['application/json', JSON.stringify(item(id))];
  if (!lists.has(id)) lists.set(id, JSON.stringify({ items: Array.from({ length: id }, (_, index) => item(index)) }));
  return ['application/json', lists.get(id)];
}

const server = createServer({ noDelay: true }, (socket) => {
  let pending = '';
  socket.on('error', () => {}).setEncoding('latin1');
  socket.on('data', (text) => {
    pending += text;
    for (let end = pending.indexOf('\r\n\r\n'); end >= 0; end = pending.indexOf('\r\n\r\n')) {
      const length = end + 4 + Number(/content-length: (\d+)/i.exec(pending.slice(0, end))?.[1] ?? 0);
      if (pending.length < length) return;
      const [type, body] = answer(pending.split(' ', 2)[1]);
      pending = pending.slice(length);
      socket.write(`HTTP/1.1 200 OK\r\ncontent-type: ${type}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    }
  });
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
