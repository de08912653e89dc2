import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestInCi } from '../../../runner/pull-requests/ci.ts';
import { remoteOf } from '../../../runner/pull-requests/remote.ts';
import { folderWith, verdict } from '../../support/verdict.ts';
import { standIn } from './stand-ins.ts';
import { checkoutOn, get } from './support.ts';

test.each([
  ['git@github.com:team/shop.git', 'https://github.com', 'team/shop'],
  ['ssh://git@ssh.github.com:443/team/shop.git', 'https://github.com', 'team/shop'],
  ['https://me:password@example.test:8443/git/team/shop.js/', 'https://example.test:8443/git', 'team/shop.js'],
  ['ssh://git@example.test:2222/team/shop.git', 'https://example.test', 'team/shop'],
  ['https://org@dev.azure.com/org/My%20Project/_git/shop', 'https://dev.azure.com/org/My%20Project', 'shop'],
  ['git@ssh.dev.azure.com:v3/org/My%20Project/shop', 'https://dev.azure.com/org/My%20Project', 'shop'],
  ['https://dev.azure.com/org/_git/shop', 'https://dev.azure.com/org/shop', 'shop'],
  ['https://org.visualstudio.com/project/_git/shop', 'https://org.visualstudio.com/project', 'shop'],
  [
    'https://org.visualstudio.com/DefaultCollection/_git/shop',
    'https://org.visualstudio.com/DefaultCollection/shop',
    'shop',
  ],
  ['https://example.test/tfs/DefaultCollection/_git/shop', 'https://example.test/tfs/DefaultCollection/shop', 'shop'],
  ['/srv/team/shop.git', undefined, undefined],
  ['C:/team/shop.git', undefined, undefined],
])('the remote %s', (address, root, name) => {
  const remote = remoteOf(address, {});
  expect([remote?.root, remote?.name]).toEqual([root, name]);
  expect(remote?.url ?? '').not.toContain('@');
});

test("a job's variables name its request", () => {
  const event = (content) => ({ GITHUB_EVENT_PATH: join(folderWith({ event: content }), 'event') });
  const jobs = [
    event({ pull_request: { number: 3 } }),
    event({ issue: { number: 4 } }),
    { GITHUB_REF: 'refs/pull/5/merge' },
  ];
  expect([...jobs, { SYSTEM_PULLREQUEST_PULLREQUESTID: '6' }].map(requestInCi)).toEqual([3, undefined, 5, 6]);
});

test("later runs add to the request, and keep a person's commits", async () => {
  const host = await standIn('github');
  const { add, proposed, git, commit, remote } = await checkoutOn(host);
  await add('a');
  expect(await add('a')).toMatchObject({ code: 0, stderr: expect.stringContaining('nothing new') });
  await add('a', '/stock');
  const { head, text } = await proposed();
  expect(text).toContain('/stock');

  git('switch', '--detach', 'FETCH_HEAD');
  const theirs = commit({ 'verdict.yaml': `${text.replace('/stock', '/by-hand')}\n` });
  await remote('push', 'origin', `HEAD:${head}`);
  git('switch', 'main');
  expect((await add('a')).stderr).toContain('stay as the remote has them: a');
  await add('b');
  expect(await proposed()).toMatchObject({ number: 1, keys: ['a', 'b'], text: expect.stringContaining('/by-hand') });
  expect(git('rev-parse', 'FETCH_HEAD^')).toBe(theirs);

  await host.close(1);
  await add('c');
  expect(await proposed()).toMatchObject({ number: 2, head: `${head}.2`, keys: ['c'] });
});

test("a person's edit is kept when they amend Verdict's commit with it", async () => {
  const { add, proposed, git, write, remote } = await checkoutOn(await standIn('github'));
  await add('a');
  const { head, text } = await proposed();
  git('switch', '--detach', 'FETCH_HEAD');
  write({ 'verdict.yaml': `${text.replace('/orders', '/by-hand')}\n` });
  git('commit', '--all', '--amend', '--no-edit');
  await remote('push', '--force', 'origin', `HEAD:${head}`);
  git('switch', 'main');
  expect((await add('a')).stderr).toContain('stay as the remote has them: a');
  expect((await proposed()).text).toContain('/by-hand');
});

test('what is merged in from the base is not taken for a change of the request', async () => {
  const { add, proposed, git, commit, remote } = await checkoutOn(await standIn('github'));
  await add('a');
  const { head } = await proposed();
  git('switch', '--create', 'request', 'FETCH_HEAD');
  git('switch', 'main');
  commit({ 'notes.txt': 'Of the base' });
  git('switch', 'request');
  git('merge', '--no-edit', 'main');
  await remote('push', 'origin', 'main', `request:${head}`);
  git('switch', 'main');
  await add('b');
  const { body, keys } = await proposed();
  expect(keys).toEqual(['a', 'b']);
  expect(body).toContain('adds 2 tests');
  expect(body).not.toContain('notes.txt');
});

test('a model that fails late leaves a partial draft, and one that fails at once leaves nothing', async () => {
  const host = await standIn('github', { hasDrafts: false });
  const { run, answers, proposed } = await checkoutOn(host);
  const generate = () => run('generate requirement R --model llm --pull-request');
  expect((await generate()).code).toBe(4);
  expect(await host.requests()).toEqual([]);

  answers.push({ tests: [get('list'), { key: 'invalid' }] });
  expect((await generate()).code).toBe(4);
  expect(await proposed()).toMatchObject({
    keys: ['list'],
    title: expect.stringMatching(/^WIP: /),
    body: expect.stringMatching(/^\*\*This request is partial.*1 passed/s),
  });
});

test('a review keeps what was decided before the model failed, and a green one opens nothing', async () => {
  const host = await standIn('azure');
  const { run, answers, proposed, commit, remote } = await checkoutOn(host);
  for (const [id, key] of ['Ra', 'Sb']) {
    answers.push({ tests: [get(key, '/gone'), get(`${key}.green`)] });
    await run(`generate requirement ${id} --model llm`);
  }
  commit({});
  await remote('push', 'origin', 'main');
  expect(await run('review --model llm --pull-request --key *.green')).toMatchObject({ code: 0 });
  expect(await host.requests()).toEqual([]);

  answers.push({ reviews: [{ key: 'a', decision: 'update', spec: get('a', '/mended').spec }] });
  expect((await run('review --model llm --pull-request')).code).toBe(4);
  expect(await proposed()).toMatchObject({
    isDraft: true,
    text: expect.stringContaining('/mended'),
    body: expect.stringMatching(/partial.*3 passed/s),
  });
});

test("a green run does not lift a draft that has an earlier run's red test", async () => {
  const host = await standIn('gitea');
  const { run, answers, proposed } = await checkoutOn(host);
  answers.push({ tests: [get('a', '/gone')] }, { reviews: [] }, { tests: [get('b')] });
  for (const id of 'RS') await run(`generate requirement ${id} --model llm --pull-request`);
  expect(await proposed()).toMatchObject({
    isDraft: true,
    keys: ['a', 'b'],
    body: expect.stringContaining('not run this time'),
  });
});

test('nor one whose red test is in another file', async () => {
  const { run, answers, proposed } = await checkoutOn(await standIn('github'));
  answers.push({ tests: [get('a', '/gone')] }, { reviews: [] }, { tests: [get('b')] });
  for (const id of 'RS') await run(`generate requirement ${id} --model llm --out ${id}.yaml --pull-request`);
  expect(await proposed('S.yaml')).toMatchObject({
    isDraft: true,
    body: expect.stringMatching(/not checked this time\n+- R\.yaml/),
  });
});

test('a body file that the remote lacks is named, not pushed, and one that only the remote has is found', async () => {
  const { run, write, commit, remote, git, proposed } = await checkoutOn(await standIn('gitea'));
  const theirs = { ...get('theirs'), requirement: 'R' };
  theirs.spec = { ...theirs.spec, method: 'POST', bodyFile: 'theirs.bin' };
  commit({ 'qa/api.yaml': { project: 'shop', tests: [theirs] }, 'qa/theirs.bin': 'x' });
  await remote('push', 'origin', 'main');
  git('switch', '--detach', 'HEAD^');
  write({ 'qa/a.hurl': 'POST {{base}}/orders\nfile,mine.bin;\nHTTP 200\n', 'qa/mine.bin': 'y' });
  const { code, stderr } = await run('generate hurl qa/a.hurl --project shop --out qa/api.yaml --pull-request');
  expect([code, stderr]).toEqual([0, expect.stringMatching(/yet to push: qa\/mine.bin\n/)]);
  expect(await proposed('qa/api.yaml')).toMatchObject({
    isDraft: true,
    changed: ['qa/api.yaml'],
    keys: ['theirs', 'api.a.post-orders'],
    body: expect.stringContaining('qa/mine.bin'),
  });
});

test('a token that Azure DevOps does not know is a warning for a comment', async () => {
  const { run, write } = await checkoutOn(await standIn('azure'));
  write({ 'run.yaml': { project: 'shop', tests: [{ ...get('a'), requirement: 'R' }] } });
  await run('run run.yaml --output results.json');
  const { code, stderr } = await run('comment results.json --pull-request 1', { VERDICT_GIT_TOKEN: 'expired-token' });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: no comment.*401/)]);
});

test('a long list fits the description, and exploring brings its flow map', async () => {
  const host = await standIn('azure');
  const paths = Object.fromEntries(
    Array.from({ length: 200 }, (_, n) => [`/p${n}`, { get: { responses: { 200: {} } } }]),
  );
  const { run, proposed, git } = await checkoutOn(host, {
    'api.json': { openapi: '3.0.0', paths },
    '.gitignore': '*.png',
  });
  await run('generate openapi api.json --project shop --out new/api.yaml --pull-request');
  expect((await proposed('new/api.yaml')).body).toMatch(/adds 200 tests.*more tests, in the changed files/s);
  await run('explore --project shop --out pages.yaml --pull-request');
  expect((await proposed('pages.yaml')).changed).toEqual(['pages.flow-map.json', 'pages.yaml']);
  expect(git('status', '--porcelain', '--ignored')).toBe('');
});

test('what is missing is said before the model is asked, and work that cannot be pushed is saved', async () => {
  const host = await standIn('github');
  const { run, model, add, remote } = await checkoutOn(host);
  const line = 'generate requirement R --model llm --pull-request';
  const refused = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await run(line, { VERDICT_GIT_TOKEN: host.readToken })).toMatchObject(refused('a token that may push'));
  expect(await run(line, { VERDICT_GIT_TOKEN: 'wrong-token' })).toMatchObject(refused('401'));
  // That token is github.com's.
  expect(await run(line, { VERDICT_GIT_TOKEN: '', GITHUB_TOKEN: host.token })).toMatchObject(refused('no token'));
  expect(await verdict(line.split(' '))).toMatchObject(refused('in no git repository'));
  expect(model.requests).toEqual([]);

  await remote('push', 'origin', 'main:refs/heads/verdict/shop');
  const { code, stderr } = await add('a', '/orders', { TMPDIR: folderWith() });
  expect(code).toBe(4);
  expect(readFileSync(join(/are in (.*)/.exec(stderr)[1], 'verdict.yaml'), 'utf8')).toContain('key: a');
});

test("a workflow's token finds its comment on a later page, without a checkout", async () => {
  const host = await standIn('github', { isApp: true });
  const { add, run, write, cwd } = await checkoutOn(host);
  await add('a');
  write({ 'run.yaml': { project: 'shop', tests: [{ ...get('a'), requirement: 'R' }] } });
  await run('run run.yaml --output results.json');
  for (let n = 0; n < 120; n++) await host.commentAsOther('Looks good');
  const { origin } = new URL(host.remote);
  const env = {
    ...{ GITHUB_SERVER_URL: origin, GITHUB_API_URL: `${origin}/api/v3`, GITHUB_REPOSITORY: 'team/shop' },
    ...{ GITHUB_REF: 'refs/pull/1/merge', GITHUB_TOKEN: host.token },
  };
  for (const done of ['Added', 'Updated'])
    expect((await verdict(['comment', join(cwd, 'results.json')], { env })).stderr).toContain(done);
  expect(await host.comments()).toHaveLength(121);
  expect(host.seen.filter(({ url }) => url.includes(host.token))).toEqual([]);
  expect(await run('comment results.json')).toMatchObject({ code: 0, stderr: expect.stringContaining('no open pull') });
});
