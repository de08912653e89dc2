import { after, redirect, reply } from './site.ts';

/** A page that runs a script and then shows what it returned, or what it threw. */
export const running = (script, markup = '') => `<link rel=icon href=data:,>${markup}<script type=module>
  const text = async (url, options) => (await fetch(url, options)).text();
  const done = (request) => new Promise((resolve) => { request.onsuccess = request.onload = request.onerror = resolve; });
  const load = (tag, src) => done(document.head.appendChild(Object.assign(document.createElement(tag), { src })));
  const frame = (src) => new Promise((resolve) => { onmessage = ({ data }) => resolve(data); load('iframe', src); });
  const answer = JSON.stringify(await (async () => { ${script} })().catch(String) ?? null);
  if (parent !== window) parent.postMessage(answer, '*');
  document.body.append(Object.assign(document.createElement('output'), { textContent: answer }));
</script>`;

export const fillStorage = `
  document.cookie = 'script=1';
  document.cookie = 'partitioned=1; Secure; SameSite=None; Partitioned';
  localStorage.left = sessionStorage.left = window.name = 'left';
  await done(indexedDB.open('left'));
  await (await caches.open('left')).put('/left', new Response('left'));
  await (await navigator.storage.getDirectory()).getFileHandle('left', { create: true });
  await (await navigator.storageBuckets.open('left')).caches.open('left');
  await new Promise((held) => navigator.locks.request('left', () => new Promise(held)));`;

export const readStorage = `return [
  document.cookie, await text('/cookies'), window.name, Object.keys(localStorage), Object.keys(sessionStorage),
  await indexedDB.databases(), await caches.keys(), await navigator.storageBuckets.keys(),
  await Array.fromAsync((await navigator.storage.getDirectory()).keys()), (await navigator.locks.query()).held,
  await navigator.serviceWorker.getRegistrations(),
].flat().filter(Boolean)`;

const script = { 'content-type': 'text/javascript' };
const fresh = { 'cache-control': 'max-age=600' };
const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'x-own' };
const picture = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>';

/** Only for who has signed in. */
const guarded = (headers) => (request, response) =>
  (request.headers.cookie || request.headers.authorization
    ? reply(200, picture, { 'content-type': 'image/svg+xml', ...headers })
    : reply(403))(request, response);

const validated = (name, condition, value) => (request, response) =>
  reply(request.headers[condition] ? 304 : 200, 'x', { [name]: value, 'cache-control': 'no-cache' })(request, response);

/** It works once, and is then broken. */
function breaking(headers, body = '') {
  let asked = 0;
  return (request, response) => (asked++ ? reply(500) : reply(200, body, { ...script, ...headers }))(request, response);
}

const longAgo = { 'last-modified': 'Mon, 01 Jan 2024 00:00:00 GMT' };
const forAll = { 'cache-control': 'public, max-age=600' };

export const routes = () => ({
  '/fill': running(fillStorage),
  '/sign-in': running(`localStorage.left = sessionStorage.left = 'left'`),
  '/read': running(readStorage),
  '/cookies': (request, response) => response.end(request.headers.cookie),
  '/authorization': (request, response) => response.writeHead(200, cors).end(request.headers.authorization),
  '/set': reply(200, '', { 'set-cookie': 'server=1; HttpOnly; Path=/' }),
  '/set-late': after(400, reply(200, '', { 'set-cookie': 'late=1; Path=/' })),
  '/set-and-go': (request, response) =>
    redirect(request.url.split('?')[1], { 'set-cookie': 'hop=1; Path=/' })(request, response),
  '/basic/in': (request, response) =>
    reply(request.headers.authorization ? 200 : 401, '', { 'www-authenticate': 'Basic realm=x' })(request, response),
  '/basic/who': (request, response) => response.end(request.headers.authorization),
  '/service.js': reply(200, 'onfetch = (event) => event.respondWith(new Response("from the worker"))', script),
  '/shared.js': reply(200, 'let count = 0; onconnect = ({ ports }) => ports[0].postMessage(++count)', script),
  '/writer.js': reply(200, 'setInterval(() => indexedDB.open(String(Math.random())), 5); postMessage(1)', script),
  '/public.js': reply(200, '', { ...script, ...forAll }),
  '/plain.js': reply(200, '', { ...script, ...fresh }),
  '/fetched.js': reply(200, '', { ...script, ...fresh }),
  '/mocked.js': reply(200, 'window.from = "the server"', { ...script, ...fresh }),
  '/missing.js': reply(404, '', { ...script, 'cache-control': 'public, max-age=600' }),
  '/tracker.js': reply(200, '', { ...script, 'cache-control': 'public, max-age=600', 'set-cookie': 'tracker=1' }),
  '/private.svg': guarded({ 'cache-control': 'private, max-age=600' }),
  '/varies.svg': guarded({ 'cache-control': 'public, max-age=600', vary: 'Cookie' }),
  '/unmarked.svg': guarded(fresh),
  '/document': reply(200, running(''), fresh),
  '/fresh': reply(200, 'x', fresh),
  '/stale': reply(200, 'x', { 'cache-control': 'max-age=0' }),
  '/etag': validated('etag', 'if-none-match', '"1"'),
  '/modified': validated('last-modified', 'if-modified-since', 'Mon, 01 Jan 2024 00:00:00 GMT'),
  '/moved': reply(301, '', { location: '/cookies' }),
  '/preflight': reply(200, '', { ...cors, 'access-control-max-age': '600' }),
  '/no-cache.js': breaking({ 'cache-control': 'no-cache', etag: '"1"' }),
  '/dated.js': breaking(longAgo),
  '/stale.js': breaking({ 'cache-control': 'max-age=0, stale-while-revalidate=600' }),
  '/opened.svg': breaking({ ...fresh, 'content-type': 'image/svg+xml' }, picture),
  '/tenant.js': breaking(forAll),
  '/visitor.js': breaking(fresh),
  '/member.js': breaking(forAll),
  '/unchanged.js': (request, response) =>
    reply(request.headers['if-none-match'] ? 304 : 200, '1', { ...script, etag: '"1"', 'cache-control': 'no-cache' })(
      request,
      response,
    ),
  '/broken': after(100, reply(500)),
  '/file': reply(200, 'x', { 'content-disposition': 'attachment; filename=x.txt' }),
});
