import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { standIn } from './runner/pull-requests/stand-ins.ts';
import { checkoutOn } from './runner/pull-requests/support.ts';
import { serve } from './support/servers.ts';
import { folderWith, root, testOf } from './support/verdict.ts';

const action = parse(readFileSync(join(root, 'action.yml'), 'utf8'));

/** Runs the Action's main step as GitHub would, on this checkout. */
async function runAction(inputs) {
  const tests = ['up', 'down'].map((key) => testOf(key, 'http', { target: 'app', path: `/${key}` }));
  const cwd = folderWith({ 'my tests.yaml': { project: 'shop', tests }, outputs: '', summary: '' });
  const step = action.runs.steps.find(({ id }) => id === 'run');
  const env = { GITHUB_ACTION_PATH: root, RUNNER_TEMP: cwd, GITHUB_OUTPUT: 'outputs', GITHUB_STEP_SUMMARY: 'summary' };
  for (const [variable, expression] of Object.entries(step.env)) {
    const [, name] = /inputs\.([\w-]+)/.exec(expression);
    env[variable] = { manifest: 'my tests.yaml\n', target: 'app', ...inputs }[name] ?? action.inputs[name].default;
  }
  const { exitCode, stdout } = await execa('bash', ['-eo', 'pipefail', '-c', step.run], { cwd, env, reject: false });
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  const outputs = Object.fromEntries(
    read('outputs')
      .split('\n')
      .map((line) => line.split('=')),
  );
  return { exitCode, stdout, outputs, summary: read('summary'), cwd };
}

test('no expression is written into a script', () => {
  expect(action.runs.steps.filter((step) => step.run.includes('${{'))).toEqual([]);
});

test('it fails with the run, and leaves annotations, a summary and reports', async () => {
  const { url } = await serve(({ path }, response) => response.writeHead(path === '/up' ? 200 : 500).end());
  const red = await runAction({ url });
  expect(red).toMatchObject({ exitCode: 1, outputs: { 'exit-code': '1' }, summary: expect.stringContaining('Red') });
  expect(red.stdout).toMatch(/^::error file=my tests\.yaml,line=\d+/m);
  expect(readdirSync(red.outputs.reports).join(' ')).toBe(
    'junit.xml report.html results.json results.sarif summary.md',
  );
  expect(await runAction({ url, args: '--key u*\n--retries 1' })).toMatchObject({ exitCode: 0 });
});

test('its last step comments, and succeeds even when it cannot', async () => {
  const host = await standIn('github', { isApp: true });
  const { add, cwd } = await checkoutOn(host);
  await add('a');
  const { outputs } = await runAction({ url: (await serve(() => ({}))).url });
  const job = {
    GITHUB_ACTION_PATH: root,
    GITHUB_SERVER_URL: new URL(host.remote).origin,
    GITHUB_REF: 'refs/pull/1/merge',
  };
  const comment = (REPORTS) => {
    const env = { ...job, PATH: process.env.PATH, INPUT_TOKEN: host.token, REPORTS };
    return execa('bash', ['-eo', 'pipefail', '-c', action.runs.steps.at(-1).run], { cwd, env, extendEnv: false });
  };
  await comment(outputs.reports);
  expect(await host.comments()).toEqual([expect.stringContaining('Green: shop')]);
  expect((await comment(cwd)).stdout).toMatch(/^::warning/);
});

test('an empty URL is refused, and shell syntax in an input stays text', async () => {
  expect(await runAction({ url: '' })).toMatchObject({ exitCode: 2, outputs: { 'exit-code': '2' } });
  const { exitCode, cwd } = await runAction({ url: '$(touch made)', args: '; touch made' });
  expect(exitCode).toBe(2);
  expect(readdirSync(cwd)).not.toContain('made');
});
