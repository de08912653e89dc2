import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serve } from '../../support/servers.ts';
import { folderWith, testOf, verdict, withResults } from '../../support/verdict.ts';

const get = (key, requirement, path = '/') => testOf(key, 'http', { target: 'api', path }, { requirement });
const manifestWith = (...more) => ({
  project: 'shop',
  requirements: {
    ORDERS: { title: 'Orders', paths: ['src/orders/**'] },
    USERS: { title: 'Users', paths: ['src/users', '!**/*.snap'] },
    UP: { title: 'Up' },
  },
  ignoredPaths: ['*.md', '**/*.snap'],
  tests: [get('orders', 'ORDERS'), get('up', 'UP'), ...more],
});

/** A repository on a branch from `main`, which has since moved on. */
function repository() {
  const files = {
    'src/orders/a.js': '',
    'src/users/é b.js': 'users',
    'README.md': '',
    'verdict.env.yaml': 'name: test',
  };
  const cwd = folderWith({ ...files, 'verdict.yaml': manifestWith(get('users', 'USERS')) });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.test', ...args], {
      cwd,
      stdio: 'ignore',
    });
  const write = (name, content = 'changed') =>
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  const commit = () => [git('add', '.'), git('commit', '-m', 'change')];
  git('init', '-b', 'main');
  commit();
  git('branch', 'topic');
  write('on-main-only.js');
  commit();
  git('switch', 'topic');
  const plan = async (since = 'main') => {
    const { stdout } = await verdict(['plan', 'verdict.yaml', `--since=${since}`], { cwd });
    return {
      ...JSON.parse(stdout),
      stdout,
      keys: JSON.parse(stdout)
        .tests.map(({ key }) => key)
        .join(' '),
    };
  };
  return { cwd, git, write, commit, plan };
}

test.each([
  ['ignored files', ({ write }) => [write('README.md'), write('src/users/a.snap')], 'up'],
  ['a commit', ({ write, commit }) => [write('src/orders/a.js'), commit()], 'orders up'],
  ['a staged file', ({ write, git }) => [write('src/orders/a.js'), git('add', '.')], 'orders up'],
  ['an unstaged file', ({ write }) => write('src/users/é b.js'), 'up users'],
  ['an untracked file', ({ write }) => write('src/orders/.new'), 'orders up'],
  ['a rename', ({ git }) => git('mv', 'src/users/é b.js', 'src/orders/b.js'), 'orders up users'],
  [
    'a spec',
    ({ write }) => write('verdict.yaml', manifestWith(get('users', 'USERS', '/other'), get('new', 'ORDERS'))),
    'up users new',
  ],
  ['only the layout of the manifest', ({ write }) => write('verdict.yaml', manifestWith(get('users', 'USERS'))), 'up'],
])('a change to %s', async (_, change, keys) => {
  const repo = repository();
  change(repo);
  expect(await repo.plan()).toMatchObject({ keys, fullRunReasons: [] });
});

test.each([
  ['src/other.js', 'main', /no requirement claims/],
  ['verdict.env.yaml', 'main', /environment changed/],
  ['README.md', '--output=x; touch y', /history is unknown/],
])('it fails open: %s since %s', async (file, since, reason) => {
  const repo = repository();
  repo.write(file, 'name: other');
  expect(await repo.plan(since)).toMatchObject({
    keys: 'orders up users',
    fullRunReasons: [expect.stringMatching(reason)],
  });
});

test('a saved plan is the same again, runs its tests, and is refused for another manifest', async () => {
  const { cwd, write, plan } = repository();
  write('src/orders/a.js');
  const { stdout } = await plan();
  write('plan.json', stdout);
  expect((await plan()).stdout).toBe(stdout);
  const args = ['run', '--plan', 'plan.json', '--target', `api=${(await serve(() => ({}))).url}`];
  expect(withResults(await verdict(args, { cwd })).verdicts).toEqual({ orders: 'passed', up: 'passed' });
  write('verdict.yaml', manifestWith());
  expect(await verdict(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining('another manifest') });
});

test('with no change at all, everything runs', async () => {
  expect(await repository().plan()).toMatchObject({
    keys: 'orders up users',
    fullRunReasons: [expect.stringContaining('nothing differs from main')],
  });
});

test.each([
  ['an edit', ({ write }) => write('src/users/é b.js'), 2],
  ['a second edit of a changed file', ({ write }) => write('src/orders/a.js', 'again'), 2],
  ['a new file', ({ write }) => write('src/users/new.js'), 2],
  ['an edit that is taken back', ({ git }) => git('checkout', 'src'), 2],
  ['a commit', ({ write, commit }) => [write('src/users/é b.js'), commit()], 2],
  ['an edit of an ignored file', ({ write }) => write('README.md'), 0],
])('a plan after %s, and after a run of it', async (_, change, code) => {
  const repo = repository();
  repo.write('src/orders/a.js');
  repo.write('plan.json', (await repo.plan()).stdout);
  const args = ['run', '--plan', 'plan.json', '--target', `api=${(await serve(() => ({}))).url}`];
  const run = () => verdict([...args, '--output', 'results.json', '--report', 'junit=junit.xml'], { cwd: repo.cwd });
  expect((await run()).code).toBe(0);
  change(repo);
  expect(await run()).toMatchObject({ code, stderr: expect.stringContaining(code ? 'out of date' : 'GREEN') });
});
