import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { repositoryWith } from '../../support/repositories.ts';
import { serve } from '../../support/servers.ts';
import { verdict } from '../../support/verdict.ts';

export const manifest =
  '# Mine\nproject: shop\nrequirements:\n  R:\n    title: Orders\n  S:\n    title: Stock\ntests: []\n';
export const get = (key, path = '/orders') => ({
  key,
  name: key,
  kind: 'http',
  spec: { target: 'api', path, assertions: ['status equals 200'] },
});

/** A checkout whose `main` is on the host. Its model gives `answers` in turn, and fails when there are no more. */
export async function checkoutOn(host, files = {}) {
  const answers = [];
  const api = await serve(({ path }, response) =>
    response
      .writeHead(path === '/gone' ? 404 : 200, { 'content-type': 'text/html' })
      .end('<title>Shop</title><h1>Shop</h1>'),
  );
  const model = await serve((_, response) =>
    answers.length > 0
      ? { choices: [{ message: { content: JSON.stringify(answers.shift()) }, finish_reason: 'stop' }] }
      : response.writeHead(400).end('no credit'),
  );
  const targets = {
    api: { type: 'http', url: api.url },
    llm: { type: 'agent', protocol: 'openai', model: 'm', url: model.url },
  };
  const repository = repositoryWith({
    'verdict.yaml': manifest,
    'verdict.env.yaml': { name: 'test', targets },
    ...files,
  });
  const { cwd } = repository;
  // Not the repository's own `git`, which would block the stand-in in this process.
  const header = `http.extraHeader=Authorization: Basic ${btoa(`x:${host.token}`)}`;
  const remote = async (...args) => (await execa('git', ['-c', header, ...args], { cwd })).stdout;
  repository.git('remote', 'add', 'origin', host.remote);
  await remote('push', 'origin', 'main');
  const run = (line, env = {}) =>
    verdict(Array.isArray(line) ? line : line.split(' '), { cwd, env: { VERDICT_GIT_TOKEN: host.token, ...env } });
  return {
    ...repository,
    answers,
    model,
    remote,
    run,
    add: (key, path = '/orders', env = {}) =>
      run(
        [
          ...`add --pull-request --key ${key} --requirement R --target api --path ${path} --assert`.split(' '),
          'status equals 200',
        ],
        env,
      ),
    /** What the newest open request's branch holds. */
    async proposed(file = 'verdict.yaml') {
      const request = (await host.requests()).at(-1);
      await remote('fetch', 'origin', request.head);
      const text = repository.git('show', `FETCH_HEAD:${file}`);
      const changed = repository.git('diff', '--name-only', 'origin/main...FETCH_HEAD').split('\n');
      return { ...request, text, changed, keys: parse(text).tests.map(({ key }) => key) };
    },
    /** Every file of the checkout, with those of git. */
    snapshot: () =>
      readdirSync(cwd, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), 'base64')]),
  };
}
