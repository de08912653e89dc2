import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { Relay } from '../../../kinds/browser/relay/relay.ts';
import { certificates } from '../../support/certificates.ts';
import { listen } from '../../support/servers.ts';
import { folderWith } from '../../support/verdict.ts';
import { browserTest, open, runTests, sees } from './run.ts';
import { redirect, reply, serve } from './site.ts';

const outcomes = ({ results }) => Object.values(results).map(({ verdict, message }) => message ?? verdict);

/** A site whose page shows the key that its pop-up, its stream and two WebSockets were asked with. */
async function liveSite(tls?, other?) {
  const keyOf = ({ headers }) => headers['x-tenant'] ?? 'none';
  const page = `<body><script>
    const show = (label) => ({ data }) => document.body.append(label + ' ' + data + '; ');
    onmessage = show('window');
    window.open('/popup');
    window.open('/away');
    new EventSource('/events').onmessage = show('stream');
    for (const [label, origin] of [['socket', location.origin], ['abroad', '${other?.url}']]) {
      const socket = new WebSocket(origin.replace('http', 'ws'));
      socket.onopen = () => socket.send('echo');
      socket.onmessage = show(label);
    }</script>`;
  const paths = [];
  const handle = (request, response) => {
    paths.push(`${request.url} ${keyOf(request)}`);
    if (request.url === '/events')
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${keyOf(request)}\n\n`);
    if (request.url === '/away') return redirect(`${other.url}/popup`)(request, response);
    const popup = `<script>opener.postMessage('${keyOf(request)}', '*')</script>`;
    reply(200, request.url === '/' ? page : popup)(request, response);
  };
  const server = tls ? createSecureServer(tls, handle) : createServer(handle);
  new WebSocketServer({ server }).on('connection', (socket, request) =>
    socket.on('error', () => {}).on('message', (text) => socket.send(`${text} ${keyOf(request)}`)),
  );
  return { url: `${tls ? 'https' : 'http'}://127.0.0.1:${await listen(server)}`, paths };
}

test('pop-ups, streams and WebSockets get the headers and TLS settings of their own origin alone', async () => {
  const { ca, server, client } = certificates();
  const other = await liveSite();
  const [plain, secure] = [
    await liveSite(undefined, other),
    await liveSite({ ...server, ca, requestCert: true }, other),
  ];
  const texts = ['window acme', 'window none', 'stream acme', 'socket echo acme', 'abroad echo none'];
  const headers = { 'X-Tenant': 'acme' };
  const run = await runTests(
    ['plain', 'secure'].map((target) =>
      browserTest(target, [open('/'), ...texts.map((text) => sees(text))], { target }),
    ),
    { plain: { url: plain.url, headers }, secure: { url: secure.url, headers, tls: { ca, ...client } } },
  );
  expect(outcomes(run)).toEqual(['passed', 'passed']);
  expect(other.paths.join()).not.toContain('acme');
});

test('NODE_EXTRA_CA_CERTS adds an authority, and leaves the other checks on', async () => {
  const { ca, server, expired } = certificates();
  const routes = { '/': 'Trusted' };
  const targets = {
    trusted: { url: (await serve(routes, { tls: server })).url },
    misnamed: { url: (await serve(routes, { tls: server, host: 'localhost' })).url },
    unknown: { url: (await serve(routes, { tls: certificates().server })).url },
    expired: { url: (await serve(routes, { tls: expired() })).url },
  };
  const run = await runTests(
    Object.keys(targets).map((target) => browserTest(target, [open('/'), sees('Trusted')], { target })),
    targets,
    { env: { NODE_EXTRA_CA_CERTS: join(folderWith({ 'ca.pem': ca }), 'ca.pem') } },
  );
  expect(outcomes(run)).toEqual([
    'passed',
    expect.stringContaining('ERR_TLS_CERT_ALTNAME_INVALID'),
    expect.stringMatching(/UNABLE_TO_VERIFY|CERT_SIGNATURE_FAILURE/),
    expect.stringContaining('CERT_HAS_EXPIRED'),
  ]);
});

test('a relay serves nobody who lacks its password', async () => {
  const site = await serve({ '/': 'Private' });
  const relay = new Relay({}, () => true);
  onTestFinished(() => relay.close());
  const address = await relay.listen();
  const statusOf = async (event, options) => (await once(request(address, options).end(), event))[0].statusCode;
  const login = (password) => ({ 'proxy-authorization': `Basic ${btoa(`verdict:${password}`)}` });
  for (const headers of [{}, login('wrong')]) {
    expect(await statusOf('response', { path: `${site.url}/`, headers })).toBe(407);
    expect(await statusOf('connect', { method: 'CONNECT', path: new URL(site.url).host, headers })).toBe(407);
  }
  expect(site.requests).toEqual([]);
  expect(await statusOf('response', { path: `${site.url}/`, headers: login(relay.login.password) })).toBe(200);
  expect(site.requests[0].headers['proxy-authorization']).toBeUndefined();
});

test('a request that breaks off behind the relay fails the test', async () => {
  const routes = {
    '/reset': (request) => request.socket.destroy(),
    '/cut': (_, response) => response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy()),
    '/error': reply(500),
  };
  const paths = Object.keys(routes);
  for (const path of paths)
    routes[`/asks${path}`] = `<button onclick="fetch('${path}', { method: 'POST' }).then((r) => r.text())">Go</button>`;
  const run = await runTests(
    paths.map((path) => browserTest(path.slice(1), [open(`/asks${path}`), { action: 'click', element: 'button' }])),
    { app: { url: (await serve(routes)).url, headers: { 'X-Tenant': 'acme' } } },
  );
  expect(outcomes(run)).toEqual(
    ['/reset broke off', '/cut broke off', '/error answered 500'].map((text) => expect.stringContaining(text)),
  );
});

test('TLS goes through a proxy with a password, and Chromium still checks an origin with no settings', async () => {
  const { ca, server } = certificates();
  const { port } = new URL((await serve({ '/': 'Tunnelled' }, { tls: server })).url);
  const proxy = createServer().on('connect', ({ headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('demo:pass-7c2e91')}`) return socket.destroy();
    const site = connect(Number(port), '127.0.0.1').on('error', () => {});
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(site).pipe(socket);
  });
  const run = await runTests(
    ['app', 'bare'].map((target) => browserTest(target, [open('/'), sees('Tunnelled')], { target })),
    { app: { url: 'https://secure.test', tls: { ca } }, bare: { url: 'https://secure.test:8443' } },
    { env: { https_proxy: `http://demo:pass-7c2e91@127.0.0.1:${await listen(proxy)}` } },
  );
  expect(outcomes(run)).toEqual(['passed', expect.stringContaining('ERR_CERT_AUTHORITY_INVALID')]);
});
