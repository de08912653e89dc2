import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { verdict, withResults } from '../../support/verdict.ts';
import { args, folderFor, mapIn, siteOf } from './explore-support.ts';
import { testsIn, textIn } from './support.ts';

const json = (value) => (response) => response.end(JSON.stringify(value));

const application = (socketUrl) => `
  const save = () => fetch('/layout', { method: 'PUT' }).catch(() => {});
  const socket = new WebSocket('${socketUrl}');
  socket.onopen = () => socket.send('subscribe');
  const on = (id, work) => document.getElementById(id).addEventListener('click', work);
  const show = (html) => (panel.innerHTML = html);
  setTimeout(async () => {
    const { title } = await (await fetch('/data')).json();
    save();
    root.innerHTML = '<h2>' + title + '</h2><p>' + Math.random().toString(36).replace(/[^a-z]/g, '') + 'token</p>' +
      '<div role=tab id=log>History</div><span id=burger>&#xf0c9;</span> <button id=star>Star</button> ' +
      '<button id=run>Run</button> <button id=keep>Keep</button><div id=panel></div>' +
      '<dialog id=tour><button id=skip>Skip tour</button></dialog><dialog id=about><h2>Made with care</h2><button id=ok>OK</button></dialog>';
    tour.showModal();
    on('skip', () => (tour.close(), save()));
    on('log', async () => (save(), show((await (await fetch('/log')).json()).text)));
    on('burger', () => (show('<div id=item>About this</div>'), on('item', () => about.showModal())));
    on('ok', () => fetch('/trap/ok'));
    on('star', () => (fetch('/trap/star'), show('Starred')));
    on('run', () => (socket.send('run'), show('Running')));
    on('keep', () => (fetch('/trap/keep', { method: 'POST' }), show('Kept')));
  }, 300);`;

test('an application that draws itself gets tests of its views, which harm nothing and are red without its data', async () => {
  const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => sockets.close());
  await new Promise((listening) => sockets.on('listening', listening));
  const messages = new Set();
  sockets.on('connection', (socket) => socket.on('message', (message) => messages.add(String(message))));
  const pages = {
    '/': '<h1>Studio</h1><div id=root></div><script src=/app.js></script>',
    '/app.js': application(`ws://127.0.0.1:${sockets.address().port}`),
    '/data': json({ title: 'Recent work' }),
    '/log': json({ text: 'Nothing has happened' }),
  };
  const site = await siteOf(pages);
  const cwd = folderFor({ url: site.url });
  const { code, stderr } = await verdict(args, { cwd });
  expect(code, stderr).toBe(0);
  const tests = await testsIn(cwd);
  const keys = ['page.home', 'view.home.history', 'view.home.burger', 'view.home.burger.about-this'];
  expect(Object.keys(tests).sort(), stderr).toEqual(keys.map((key) => `app.${key}`).sort());
  expect(mapIn(cwd).pages[0].views).toHaveLength(3);
  for (const text of ['Recent work', 'Nothing has happened', 'Made with care']) expect(textIn(cwd)).toContain(text);
  expect(textIn(cwd)).not.toContain('token');

  const verdicts = async () => Object.values(withResults(await verdict(['run'], { cwd })).verdicts);
  expect(await verdicts()).toEqual(keys.map(() => 'passed'));
  expect(site.requests.filter(({ method, path }) => method !== 'GET' || path.startsWith('/trap'))).toEqual([]);
  expect([...messages]).toEqual(['subscribe']);
  pages['/data'] = (response) => response.writeHead(404).end();
  expect(await verdicts()).toEqual(keys.map(() => 'failed'));
});

test.each([
  ['shows nothing', '<title>Empty</title>'],
  ['draws nothing that lasts', '<h1>Clock</h1><p id=out></p><script src=/app.js></script>'],
])('a page that %s is exit 3, and no manifest is written', async (_, page) => {
  const site = await siteOf({
    '/': page,
    '/app.js': "out.append(crypto.randomUUID().replace(/\\d/g, (digit) => 'ghijklmnop'[digit]))",
  });
  const cwd = folderFor({ url: site.url });
  const { code, stderr } = await verdict(args, { cwd });
  expect([code, existsSync(join(cwd, 'verdict.yaml'))], stderr).toEqual([3, false]);
  expect(stderr).toContain('left out app.page.home');
});

test('blockWrites holds until the page has closed', async () => {
  const site = await siteOf({
    '/': `<h1>Eager</h1><script>
      setInterval(() => fetch('/save', { method: 'POST' }).catch(() => {}), 10);
      onpagehide = document.onvisibilitychange = () => navigator.sendBeacon('/bye');
    </script>`,
  });
  const cwd = folderFor({ url: site.url });
  const steps = [
    { action: 'open', path: '/' },
    { action: 'expectText', text: 'Eager' },
  ];
  const tests = ['a', 'b', 'c', 'd'].map((key) => ({
    ...{ key, requirement: 'R', name: key, kind: 'browser' },
    spec: { blockWrites: true, steps },
  }));
  writeFileSync(join(cwd, 'verdict.yaml'), JSON.stringify({ version: 1, project: 'p', tests }));
  const { code, stderr } = await verdict(['run'], { cwd });
  expect(code, stderr).toBe(0);
  expect(site.requests.filter(({ method }) => method !== 'GET').map(({ path }) => path)).toEqual([]);
});
