import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, onTestFinished, test } from 'vitest';
import { startTracker } from '../../../fixtures/tracker/index.ts';
import { flowMapSchema } from '../../../runner/authoring/explore/flow-map-format.ts';
import { isAbout } from '../../../runner/authoring/knowledge/notes.ts';
import { everyFileIn } from '../../support/leaks.ts';
import { createDatabase } from '../../support/postgres.ts';
import { folderWith, root, verdict, withResults } from '../../support/verdict.ts';
import { args, mapIn, siteOf } from './explore-support.ts';
import { scriptedModel, testsIn, textIn } from './support.ts';

const code = 'open-4f9a1c77';
const note = `---
title: The vault
path: /vault
steps:
  - { action: fill, element: { label: Code }, value: "\${app.CODE}" }
  - { action: click, element: { role: button, name: Enter } }
---
The vault wants a code.
`;
const environment = (url, targets = {}) => ({
  name: 'test',
  targets: { app: { type: 'http', url, secrets: { CODE: '${env.CODE}' } }, ...targets },
});
const knowing = ['--knowledge', 'notes'];

test("the sample's roadmap is reached with its note, and not without", async () => {
  const tracker = await startTracker({ databaseUrl: await createDatabase() });
  onTestFinished(() => tracker.close());
  const description = textIn(root, 'fixtures/verdict.env.yaml').replace('view: /issues', 'view: /roadmap');
  const options = { cwd: folderWith({ 'verdict.env.yaml': description }), env: tracker.variables };
  const explore = (...more) => verdict([...args, '--max-pages', '1', ...more], options);

  expect((await explore()).code).toBe(0);
  expect(everyFileIn(options.cwd)).not.toContain('Next quarter');
  expect(tracker.actions).toEqual(['POST /sign-in']);

  const { code, stderr } = await explore('--knowledge', join(root, 'fixtures/knowledge'));
  expect(code, stderr).toBe(0);
  expect(new Set(tracker.actions)).toEqual(new Set(['POST /sign-in', 'POST /roadmap']));
  for (const text of ['Next quarter', '${app.ACCESS_CODE}']) {
    expect(textIn(options.cwd)).toContain(text);
    expect(textIn(options.cwd, 'verdict.flow-map.json')).toContain(text);
  }
  expect(new Ajv({ strict: false }).validate(flowMapSchema, mapIn(options.cwd))).toBe(true);
  expect(everyFileIn(options.cwd) + stderr).not.toContain(tracker.variables.TRACKER_ACCESS_CODE);

  const run = async (env) =>
    withResults(await verdict(['run', '--key', 'app.page.roadmap'], { ...options, env })).verdicts;
  expect(await run(tracker.variables)).toEqual({ 'app.page.roadmap': 'passed' });
  expect(await run({ ...tracker.variables, TRACKER_ACCESS_CODE: 'another-code' })).toEqual({
    'app.page.roadmap': 'failed',
  });

  expect((await explore()).stderr).toContain('kept     app.page.roadmap');
  expect(textIn(options.cwd)).toContain('Next quarter');
});

/** A gate that answers 403, takes its code by script, and keeps a cookie for the pages behind it. */
async function vault() {
  const html = (response, status, page) => response.writeHead(status, { 'content-type': 'text/html' }).end(page);
  const lock = `<h1>Vault</h1><label>Code <input id=code type=password></label><button onclick="fetch('/unlock',
    {method: 'POST', headers: {code: code.value}}).then(({ok}) => ok ? location.reload() : document.body.append('Nope'))">Enter</button>`;
  const behind = (page) => (response) =>
    response.req.headers.cookie ? html(response, 200, page) : html(response, 403, lock);
  return siteOf({
    '/': '<h1>Home</h1><a href=/vault>Vault</a><a href=/help>Help</a>',
    '/help': '<h1>Questions</h1>',
    '/vault': behind(`<h1>Vault</h1><h2>Shelves</h2><a href=/gold>Gold</a><a href=/help>Help</a>
      <script>fetch('/trap/layout', {method: 'PUT'}).catch(() => {})</script>`),
    '/gold': behind(`<h1>Gold bars</h1><script>fetch('/trap/seen', {method: 'POST'}).catch(() => {})</script>`),
    '/unlock': (response) =>
      response.req.headers.code === code ? response.setHeader('set-cookie', 'in=1').end() : html(response, 400),
  });
}

test("only a note's steps may POST, and the pages behind its gate are reached through it", async () => {
  const site = await vault();
  const cwd = folderWith({ 'verdict.env.yaml': environment(site.url), 'notes/vault.md': note });
  const options = { cwd, env: { CODE: code } };
  const { stderr } = await verdict([...args, ...knowing], options);
  const { verdicts } = withResults(await verdict(['run'], options));
  expect(verdicts, stderr).toMatchObject({
    'app.page.vault': 'passed',
    'app.link.vault': 'passed',
    'app.page.gold': 'passed',
  });
  expect((await testsIn(cwd))['app.page.gold'].spec.steps.map(({ action }) => action).join()).toMatch(
    /^open,fill,click,expectVisible,open,/,
  );
  expect(textIn(cwd)).toContain('Gold bars');
  const writes = site.requests.filter(({ method }) => method !== 'GET').map(({ path }) => path);
  expect(new Set(writes)).toEqual(new Set(['/unlock']));
});

test('a wrong code is tried once, and what it shows is not taken for the page behind', async () => {
  const site = await vault();
  const cwd = folderWith({ 'verdict.env.yaml': environment(site.url), 'notes/vault.md': note });
  const { stderr } = await verdict([...args, ...knowing], { cwd, env: { CODE: 'another-code' } });
  expect(stderr).toMatch(/vault\.md: its steps do not get past the gate of \/vault/);
  expect(textIn(cwd)).not.toMatch(/Nope|app\.CODE|page\.vault/);
  expect(site.requests.filter(({ path }) => path === '/unlock')).toHaveLength(1);
});

test('bad notes are exit 2, each with its file and line, and no secret is shown', async () => {
  const bad = {
    'bare.md:1': 'Only words.',
    'open.md:1': '---\npath: /a\n',
    'no-path.md:1': '---\n---\nWords.',
    'relative.md:2': '---\npath: vault\n---\n',
    'typo.md:4': note.replace('steps:', 'step:'),
    'action.md:6': `\uFEFF${note.replace('click', 'clikc').replaceAll('\n', '\r\n')}`,
    'secret.md:5': note.replace('${app.CODE}', code),
    'password.md:5': note.replace('label: Code', 'label: Password').replace('${app.CODE}', 'hunter2'),
    'unknown.md:5': note.replace('app.CODE', 'app.KODE'),
    'env.md:5': note.replace('app.CODE', 'env.CODE'),
    'syntax.md:3': '---\npath: /a\npath: /b\n---\n',
  };
  const files = Object.entries(bad).map(([place, text]) => [`notes/${place.split(':')[0]}`, text]);
  const cwd = folderWith({
    'verdict.env.yaml': environment((await siteOf({})).url),
    'notes/README.md': 'About these notes.',
    ...Object.fromEntries(files),
  });
  const { code: exit, stderr } = await verdict([...args, ...knowing], { cwd, env: { CODE: code } });
  expect(exit).toBe(2);
  for (const place of Object.keys(bad)) expect(stderr).toContain(`${place}:`);
  expect(stderr).not.toMatch(/hunter2|4f9a1c77|README/);
  expect((await verdict([...args, '--knowledge', 'none'], { cwd, env: { CODE: code } })).code).toBe(2);
});

const visit = (key, path, text, gate = [], more = {}) => ({
  ...{ key, requirement: 'R', name: key, kind: 'browser' },
  spec: { stepTimeoutMs: 3000, steps: [{ action: 'open', path, ...more }, ...gate, { action: 'expectText', text }] },
});

test("a model is given the matching notes and the steps of passing tests, and may use a note's steps", async () => {
  const site = await vault();
  const gate = [
    { action: 'fill', element: { label: 'Code' }, value: '${app.CODE}' },
    { action: 'click', element: { role: 'button', name: 'Enter' } },
  ];
  const inVault = (key, text, steps) => visit(key, '/vault', text, steps, { status: 403 });
  const model = await scriptedModel(
    { tests: [inVault('shut', 'Shelves'), inVault('open', 'Shelves', gate), inVault('part', 'Vault', gate.slice(1))] },
    { reviews: [{ key: 'shut', decision: 'update', spec: inVault('shut', 'Shelves', gate).spec }] },
  );
  const cwd = folderWith({
    'verdict.env.yaml': environment(site.url, { llm: model.target }),
    'verdict.yaml': {
      project: 'p',
      requirements: { R: { title: 'Valuables are kept' } },
      tests: [inVault('green', 'Enter'), inVault('red', 'Nowhere')],
    },
    'notes/vault.md': `${note}It is ${code}.`,
    'notes/other.md': '---\npath: /billing/**\n---\nInvoices come monthly.',
  });
  const command = ['generate', 'requirement', 'R', '--model', 'llm', '--apply', ...knowing];
  const { code: exit, stderr } = await verdict(command, { cwd, env: { CODE: code } });
  expect([exit, model.prompts.length], stderr).toEqual([0, 2]);
  for (const prompt of model.prompts) {
    for (const text of ['The vault wants a code.', '"${app.CODE}"', 'green, which passes'])
      expect(prompt).toContain(text);
    expect(prompt).not.toMatch(/4f9a1c77|Invoices|Nowhere/);
  }
  const tests = await testsIn(cwd);
  expect(['shut', 'open', 'part'].map((key) => tests[key].enabled ?? true)).toEqual([true, true, false]);
});

function changeAfterCommit(cwd, file) {
  for (const words of ['init -q', 'add .', 'commit -qm first'])
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...words.split(' ')], { cwd });
  writeFileSync(join(cwd, file), '// changed');
}

test('--since does the touched requirements first, and unknown history keeps the usual order', async () => {
  const site = await siteOf({ '/': '<h1>Home</h1>', '/late': '<h1>Late</h1>' });
  const model = await scriptedModel({ tests: [visit('new', '/', 'Home')] });
  const cwd = folderWith({
    'verdict.env.yaml': environment(site.url, { llm: model.target }),
    'verdict.yaml': {
      project: 'p',
      requirements: Object.fromEntries(['A', 'B', 'R'].map((id) => [id, { title: id, paths: [`${id}.js`] }])),
      tests: [visit('late', '/late', 'Late')],
    },
    ...{ 'A.js': '', 'B.js': "import './R.js';", 'R.js': '' },
  });
  changeAfterCommit(cwd, 'R.js');
  const options = { cwd, env: { CODE: code } };
  const generate = async (since) => {
    const { stderr } = await verdict(
      ['generate', 'requirement', '--since', since, '--model', 'llm', '--dry-run'],
      options,
    );
    return [
      model.prompts
        .splice(0)
        .map((prompt) => /# The requirement (\w)/.exec(prompt)[1])
        .join(''),
      stderr,
    ];
  };
  expect(await generate('HEAD')).toEqual(['RBA', expect.stringContaining('touches R, B')]);
  expect(await generate('gone')).toEqual(['ABR', expect.stringContaining('the history is unknown')]);

  await verdict(['explore', '--project', 'p', '--out', 'pages.yaml', '--since', 'HEAD', '--max-pages', '1'], options);
  expect(Object.keys(await testsIn(cwd, 'pages.yaml'))).toEqual(['app.page.late']);
});

test('--since changes the order of the pages, and not which of them are behind a gate', async () => {
  const cwd = folderWith({
    'verdict.env.yaml': environment((await vault()).url),
    'verdict.yaml': {
      project: 'p',
      requirements: { R: { title: 'Gold', paths: ['gold.js'] } },
      tests: [visit('gold', '/vault', 'Gold bars', [{ action: 'open', path: '/gold' }])],
    },
    ...{ 'notes/vault.md': note, 'gold.js': '' },
  });
  changeAfterCommit(cwd, 'gold.js');
  const command = ['explore', '--project', 'p', '--out', 'pages.yaml', '--since', 'HEAD', '--max-actions', '0'];
  const { stderr } = await verdict([...command, ...knowing], { cwd, env: { CODE: code } });
  expect(stderr.match(/(?<=visiting )\S+/g)).toEqual(['/vault', '/gold', '/', '/help']);
  const tests = await testsIn(cwd, 'pages.yaml');
  expect(['gold', 'help'].map((page) => tests[`app.page.${page}`]?.spec.steps[0].path)).toEqual(['/vault', '/help']);
});

test.each([
  ['/admin/**', ['/admin', '/admin/', '/admin/a/b?c=1'], ['/administer', '/']],
  ['/roadmap', ['/roadmap/', '/roadmap?q=1', '/roadmap#top'], ['/roadmap/a']],
  ['/{a,b}/{c,d/**}', ['/a/c', '/b/d/e'], ['/c/c']],
  ['/a/*/', ['/a/b', '/a/b/'], ['/a/b/c']],
  ['/#/orders/**', ['/#/orders', '/#/orders/7'], ['/', '/orders']],
])('a note on %s', (path, matched, others) => {
  expect([...matched, ...others].filter((page) => isAbout({ path }, page))).toEqual(matched);
});
