import { describe, expect, test } from 'vitest';
import { exitCode, loadEnvironment, run } from '../../../runner/index.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, runTests, testOf, verdict } from '../../support/verdict.ts';

const { url, requests } = await serve(() => ({}));
const get = (key, spec = {}) => testOf(key, 'http', { target: 'api', path: '/', ...spec });
const reading = (key, placeholder, spec) => get(key, { headers: { 'X-Value': placeholder }, ...spec });
const page = (key) => testOf(key, 'browser', { target: 'api', steps: [{ action: 'open' }] });
const noBrowser = { PATH: '/nowhere', HOME: '/nowhere', VERDICT_BROWSER: '', XDG_CACHE_HOME: '' };
const sorts = ({ document }) =>
  document.results.map(({ key, verdict, unexpected }) => [key, unexpected ? 'unexpected' : verdict]);
const byKey = ({ document }) => document.results.map(({ key }) => [key, key.split('.')[0]]);

const targets = {
  api: { type: 'http', url, secrets: { TOKEN: '${env.UNSET}', EMPTY: '${env.EMPTY}', SPARE: '${env.UNSET:-}' } },
  filed: { type: 'http', url: `${url}/filed`, envFile: 'here.env' },
  unfiled: { type: 'http', url: `${url}/unfiled`, envFile: 'absent.env' },
  guarded: { type: 'http', url, auth: { type: 'bearer', token: '${guarded.KEY}' }, secrets: { KEY: '${env.UNSET}' } },
  database: { type: 'postgres', url: '${env.UNSET}' },
  replica: { type: 'postgres', url: '${env.UNSET:-}' },
};
const setting = {
  environment: { labels: ['writes'] },
  files: { 'here.env': 'A=one\nBLANK=' },
  env: { EMPTY: '', ...noBrowser },
};
const unexpected = [
  reading('unexpected.unset', '${api.TOKEN}'),
  reading('unexpected.empty', '${api.EMPTY}'),
  reading('unexpected.no-file', '${unfiled.A}'),
  reading('unexpected.not-in-file', '${filed.OTHER}'),
  reading('unexpected.blank-in-file', '${filed.BLANK}'),
  get('unexpected.auth', { target: 'guarded' }),
  testOf('unexpected.url', 'sql', { query: 'SELECT 1' }),
  page('unexpected.browser'),
  get('unexpected.target', { target: 'apii' }),
  get('unexpected.label', { requires: ['write'] }),
  reading('unexpected.key', '${api.SPRAE}'),
  reading('unexpected.scope', '${random.uuid}'),
];
const chosen = [
  get('passed.plain'),
  get('passed.anonymous', { target: 'guarded', anonymous: true }),
  { ...reading('skipped.disabled', '${api.TOKEN}'), enabled: false },
  get('skipped.target', { target: 'app' }),
  reading('skipped.of-absent-target', '${app.USER}'),
  get('skipped.label', { requires: ['sample-data'] }),
  reading('skipped.key', '${api.USER}'),
  reading('skipped.default', '${api.SPARE}'),
  testOf('skipped.url-default', 'sql', { target: 'replica', query: 'SELECT 1' }),
  reading('skipped.never-here', '${api.TOKEN}', { requires: ['sample-data'] }),
];

describe('a skip', () => {
  test('that nobody chose is exit 3, with its cause and the remedy on one line', async () => {
    const finished = await runTests([...unexpected, ...chosen], targets, setting);
    expect(sorts(finished)).toEqual(byKey(finished));
    expect(finished.code).toBe(3);
    expect(finished.stderr).toMatch(/^NOT GREEN.*\nexit 3: 12 tests .*the variable UNSET is not set.*--allow-skips$/m);
  });

  test('that the environment chose is green', async () => {
    expect((await runTests(chosen, targets, setting)).code).toBe(0);
  });

  test('is accepted by --allow-skips, --no-browser and optional', async () => {
    expect((await runTests([...unexpected, ...chosen], targets, { ...setting, args: ['--allow-skips'] })).code).toBe(0);
    const tests = [get('passed.plain'), page('skipped.browser')];
    expect((await runTests(tests, targets, { ...setting, args: ['--no-browser'] })).code).toBe(0);

    const finished = await runTests(
      [
        ...tests,
        reading('skipped.token', '${api.TOKEN}'),
        reading('unexpected.other-key', '${api.EMPTY}'),
        get('skipped.auth', { target: 'guarded' }),
        testOf('skipped.url', 'sql', { query: 'SELECT 1' }),
      ],
      targets,
      { ...setting, environment: { optional: ['database', 'api.TOKEN', 'guarded.KEY', 'browser'] } },
    );
    expect(sorts(finished)).toEqual(byKey(finished));
  });

  test('for want of an origin is unexpected while a target lacks its URL', async () => {
    const tests = [testOf('a', 'http', { url: `${url}/x` }), testOf('b', 'http', { target: 'api', url: `${url}/x` })];
    const { results } = await runTests(tests, { api: { type: 'http', url: '${env.UNSET}' } });
    expect([results.a.unexpected, results.b.unexpected]).toEqual([true, true]);
  });

  test('counts in the library and in a merge as in a run', async () => {
    const tests = [get('a'), reading('b', '${api.TOKEN}')];
    const environment = await loadEnvironment({ name: 'test', targets: { api: targets.api } }, { variables: {} });
    const codeWith = async (options) => exitCode(await run({ project: 'sample', tests }, environment, options));
    expect([await codeWith({}), await codeWith({ allowSkips: true })]).toEqual([3, 0]);

    const cwd = projectWith(tests, { api: targets.api });
    const mergedWith = async (...args) => {
      for (const index of [1, 2])
        await verdict(['run', '--shard', `${index}/2`, '-o', `${index}.json`, ...args], { cwd });
      return (await verdict(['merge', '1.json', '2.json'], { cwd })).code;
    };
    expect([await mergedWith(), await mergedWith('--allow-skips')]).toEqual([3, 0]);
  });
});

describe('an env file that a command writes', () => {
  const write = (text) => `node -e "require('fs').writeFileSync('api.env', '${text}')"`;
  const managed = (text) => ({
    api: { type: 'http', url, envFile: 'api.env', setup: write(text), auth: { type: 'bearer', token: '${api.TOKEN}' } },
    viewer: { type: 'http', url, envFile: 'api.env' },
  });
  const failing = [{ path: 'status', op: 'equals', value: 201 }];

  test.each([
    ['is missing', {}],
    ['has an old token', { 'api.env': 'TOKEN=the-old-token' }],
  ])('gives its new values when it %s', async (_, files) => {
    const tests = [
      get('auth', { path: '/auth' }),
      reading('shared', '${viewer.TOKEN}', { target: 'viewer', path: '/shared', assertions: failing }),
    ];
    const finished = await runTests(tests, managed('TOKEN=the-new-token'), { files, args: ['--allow-commands'] });
    expect(finished.verdicts).toEqual({ auth: 'passed', shared: 'failed' });
    const sent = (path) => requests.findLast((request) => request.path === path).headers;
    expect([sent('/auth').authorization, sent('/shared')['x-value']]).toEqual([
      'Bearer the-new-token',
      'the-new-token',
    ]);
    expect(finished.stdout + finished.stderr).not.toContain('the-new-token');
  });

  test('and leaves without the key is an unexpected skip', async () => {
    const { results, code } = await runTests([get('auth')], managed('OTHER=1'), { args: ['--allow-commands'] });
    expect([code, results.auth.unexpected]).toEqual([3, true]);
  });
});
