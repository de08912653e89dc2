import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findBrowser } from '../../../kinds/browser/executable.ts';
import { browserVariables } from '../../../kinds/browser/variables.ts';
import { eventually } from '../../support/servers.ts';
import { folderWith, projectWith, start, withResults } from '../../support/verdict.ts';
import { browserTest, flowTest, open, runTests, sees } from './run.ts';
import { reply, serve } from './site.ts';

/** A stand-in for the browser's command, which notes the id of each process that it becomes. */
function command(then = `exec '${findBrowser(process.env)}' "$@"`) {
  const folder = folderWith({ browser: `#!/bin/sh\necho $$ >> "$0.pids"\n${then}\n` });
  const path = join(folder, 'browser');
  chmodSync(path, 0o755);
  const pids = () =>
    (existsSync(`${path}.pids`) ? readFileSync(`${path}.pids`, 'utf8').match(/\d+/g) : null)?.map(Number) ?? [];
  /** The living processes of the groups that those lead. */
  const processes = () =>
    [
      ...execFileSync('ps', ['-Aww', '-o', 'pid=,pgid=,stat=,args='], { encoding: 'utf8' }).matchAll(
        /^ *(\d+) +(\d+) +[^Z ](.*)/gm,
      ),
    ]
      .filter(([, , group]) => pids().includes(Number(group)))
      .map(([, pid, , args]) => ({ pid: Number(pid), args }));
  return { env: { VERDICT_BROWSER: path, TMPDIR: folder }, pids, processes, leftovers: () => readdirSync(folder) };
}

describe('finding a browser', () => {
  test('the headless shell is preferred, and PATH to the downloads', () => {
    const shell = 'cache/chromium_headless_shell-1200/chrome-linux/headless_shell';
    const older = 'cache/chromium_headless_shell-999/chrome-linux/headless_shell';
    const folder = folderWith({ 'a/chromium': '', 'b/chromium-headless-shell': '', [shell]: '', [older]: '' });
    const find = (...path) =>
      findBrowser({
        PATH: path.map((name) => join(folder, name)).join(':'),
        PLAYWRIGHT_BROWSERS_PATH: join(folder, 'cache'),
      });
    expect(find('a', 'b')).toBe(join(folder, 'b/chromium-headless-shell'));
    expect(find('a')).toBe(join(folder, 'a/chromium'));
    expect(find()).toBe(join(folder, shell));
  });

  const run = async (env) =>
    runTests([browserTest('a', [open('/')])], { app: { url: (await serve({})).url } }, { env });

  test.runIf(process.platform === 'linux')('with none, tests are skipped', async () => {
    const { results, code } = await run({ PATH: '', VERDICT_BROWSER: '', PLAYWRIGHT_BROWSERS_PATH: folderWith() });
    expect([code, results.a.verdict]).toEqual([3, 'skipped']);
    expect(results.a.message).toContain('no browser was found');
  });

  test.each([
    ['there is no such file', () => ({ VERDICT_BROWSER: '/no/such/browser' })],
    ['it exited with code 127: libnss3.so is missing', () => command('echo libnss3.so is missing >&2; exit 127').env],
  ])('one that cannot start is an error: %s', async (cause, env) => {
    const { results } = await run(env());
    expect(results.a).toMatchObject({ verdict: 'error', failure: { classification: 'environment-failure' } });
    expect(results.a.message).toContain(`could not start: ${cause}`);
  });
});

describe('what the browser is given', () => {
  const real = `exec '${findBrowser(process.env)}' --no-sandbox "$@"`;
  const asUser = (id) => ['--import', `data:text/javascript,process.getuid = () => ${id}`];

  /** The stand-in notes its switches and variables. The real browser behind it runs for any user. */
  async function launched(id, then) {
    const browser = command(`echo "$@" >> "$0.switches"; env > "$0.variables"\n${then}`);
    const { verdicts } = await runTests(
      ['a', 'b'].map((key) => browserTest(key, [open('/'), sees('Fine')])),
      { app: { url: (await serve({ '/': 'Fine' })).url } },
      { env: { ...browser.env, DEPLOY_TOKEN: 'abc', TZ: 'Asia/Tokyo' }, nodeArgs: asUser(id) },
    );
    const noted = (what) => readFileSync(`${browser.env.VERDICT_BROWSER}.${what}`, 'utf8').trim().split('\n');
    const sandboxed = noted('switches').map((line) => !line.includes('--no-sandbox'));
    return { verdict: [...new Set(Object.values(verdicts))].join(), sandboxed, variables: noted('variables') };
  }

  const refusing = (words) => `case "$*" in *--no-sandbox*) ${real};; esac; echo '${words}' >&2; exit 1`;
  test.each([
    ['its sandbox', 1000, real, 'passed', [true]],
    ['none as root', 0, real, 'passed', [false]],
    ['none where it cannot have one', 1000, refusing('No usable sandbox!'), 'passed', [true, false]],
    ['no second start after another failure', 1000, refusing('Out of memory'), 'error', [true]],
  ])('%s', async (_, id, then, verdict, sandboxed) => {
    expect(await launched(id, then)).toMatchObject({ verdict, sandboxed });
  });

  test('only the variables that it needs', async () => {
    const { variables } = await launched(0, real);
    expect(variables).toContain('TZ=Asia/Tokyo');
    expect(variables.join()).not.toMatch(/DEPLOY_TOKEN|VERDICT_BROWSER/);
  });

  test('which Windows spells in any case', () => {
    const kept = { Path: 'C:/bin', SystemRoot: 'C:/Windows' };
    const given = browserVariables({ ...kept, Temp: 'C:/old', GITHUB_TOKEN: 'abc' }, 'C:/new', 'win32');
    expect(given).toEqual({ ...kept, TEMP: 'C:/new', TMP: 'C:/new' });
  });
});

describe('a page or a browser that breaks', () => {
  const oneByOne = ['--concurrency', '1'];

  test('a hung or crashed page fails only its test', async () => {
    const browser = command();
    const site = await serve({
      '/': 'Fine',
      '/hangs': `<script>console.log('about to spin'); onload = () => setTimeout(() => { for (;;); })</script>`,
      '/crashes': '<button onclick="fetch(`/crash`)">Go</button>',
      '/crash': () => {
        const renderers = browser.processes().filter(({ args }) => args.includes('--type=renderer'));
        for (const { pid } of renderers) process.kill(pid, 'SIGKILL');
      },
    });
    const { results } = await runTests(
      [
        browserTest('crashes', [
          open('/crashes'),
          { action: 'click', element: 'button' },
          sees('Never', { optional: true }),
        ]),
        browserTest('hangs', [
          open('/hangs'),
          { action: 'sleep', ms: 200 },
          { action: 'expectHidden', element: 'p', timeoutMs: 100 },
        ]),
        browserTest('next', [open('/'), sees('Fine')]),
      ],
      { app: { url: site.url } },
      { env: browser.env, args: oneByOne },
    );
    expect(results.crashes).toMatchObject({ verdict: 'error', message: expect.stringContaining('the page crashed') });
    expect(results.hangs).toMatchObject({ verdict: 'error', message: expect.stringContaining('does not respond') });
    expect(results.hangs.failure.page.console).toEqual(['log: about to spin']);
    expect(results.next.verdict).toBe('passed');
    expect([browser.pids().length, browser.processes()]).toEqual([1, []]);
  });

  test('a crashed browser is replaced, and only a test that is safe to repeat starts again', async () => {
    const browser = command();
    const crashOnce = (request, response) => {
      if (site.to(request.url).length > 1) return reply(200, 'Fine')(request, response);
      process.kill(-browser.pids().at(-1), 'SIGKILL');
    };
    const site = await serve({ '/reads': crashOnce, '/writes': crashOnce, '/login': crashOnce, '/': 'Fine' });
    const { results, verdicts } = await runTests(
      [
        browserTest('reads', [open('/reads'), sees('Fine')]),
        browserTest('writes', [open('/writes')], { requires: ['writes'] }),
        browserTest('signs-in', [open('/'), sees('Fine')], { target: 'guarded' }),
      ],
      { app: { url: site.url }, guarded: { url: site.url, signIn: [open('/login')] } },
      { env: browser.env, args: oneByOne, environment: { labels: ['writes'] } },
    );
    expect(verdicts).toEqual({ reads: 'passed', writes: 'error', 'signs-in': 'passed' });
    expect(results.writes.message).toContain('the browser crashed');
    expect(site.to('/writes')).toHaveLength(1);
    expect(browser.processes()).toEqual([]);
    expect(browser.leftovers()).toEqual(['browser', 'browser.pids']);
  });

  test("a step that a timeout cut short does nothing during the flow's clean-up", async () => {
    const site = await serve({
      '/': `<button id=pay disabled onclick="fetch('/paid')">Pay</button><button id=undo onclick="pay.disabled = false">Undo</button>`,
    });
    const step = (steps, spec = {}, more = {}) => ({ kind: 'browser', spec: { steps, ...spec }, ...more });
    const cleanUp = [
      { action: 'click', element: '#undo' },
      { action: 'sleep', ms: 800 },
    ];
    const { results } = await runTests(
      [
        flowTest('flow', [
          step([open('/')]),
          step([{ action: 'click', element: '#pay', timeoutMs: 60_000 }], { timeoutMs: 1000 }),
          step(cleanUp, {}, { always: true }),
        ]),
      ],
      { app: { url: site.url } },
    );
    expect(results.flow.steps.map(({ verdict }) => verdict)).toEqual(['passed', 'error', 'passed']);
    expect(site.to('/paid')).toEqual([]);
  });

  test.each(['is still starting', 'is frozen'])('a signal leaves nothing of a browser that %s', async (state) => {
    const browser = command(state === 'is frozen' ? undefined : 'sleep 600');
    const site = await serve({ '/': () => process.kill(-browser.pids()[0], 'SIGSTOP') });
    const cwd = projectWith([browserTest('a', [open('/')])], { app: { type: 'http', url: site.url } });
    const { child, done } = start(['run'], { cwd, env: browser.env });
    await eventually(() => (state === 'is frozen' ? site.requests : browser.pids()).length);
    child.kill('SIGTERM');
    const { code, results } = withResults(await done);
    expect([code, results.a.interrupted]).toEqual([4, true]);
    expect(browser.processes()).toEqual([]);
    expect(browser.leftovers()).toEqual(['browser', 'browser.pids']);
  });
});
