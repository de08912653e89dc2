import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { findGitea } from '../../../runner/build/programs.mjs';
import { realGitea } from './gitea.ts';
import { standIn } from './stand-ins.ts';
import { checkoutOn, get, manifest } from './support.ts';

const program = findGitea();
if (!program) console.warn('Gitea is not installed, so pull requests are tested on stand-ins only.');
const gitea = program && (await realGitea(program));
afterAll(() => gitea?.stop());

describe.each([
  gitea ? ['a real Gitea', gitea.repository] : ['a stand-in for Gitea', () => standIn('gitea', { isApp: true })],
  ['a stand-in for GitHub', () => standIn('github')],
  ['a stand-in for Azure DevOps', () => standIn('azure')],
])('on %s', (_, newHost) => {
  test('a request has only what was written, is a draft while red, and gets one comment', async () => {
    const host = await newHost();
    const { run, answers, proposed, snapshot, write, commit, git, cwd } = await checkoutOn(host);
    commit({ 'unpushed.txt': 'mine' });
    write({ 'verdict.yaml': manifest.replace('Mine', 'Unfinished'), 'staged.txt': 'mine' });
    git('add', 'staged.txt');
    write({ '.git/hooks/pre-push': '#!/bin/sh\nenv > leaked\n' });
    chmodSync(join(cwd, '.git/hooks/pre-push'), 0o755);
    git('config', `http.${new URL(host.remote).origin}/.extraheader`, 'Authorization: Basic b2xkOm9sZA==');
    const before = snapshot();
    const generate = () => run('generate requirement R --model llm --pull-request');

    answers.push({ tests: [get('list'), get('one', '/gone')] }, { reviews: [{ key: 'one', decision: 'keep' }] });
    const red = await generate();
    expect(red).toMatchObject({ code: 1, stderr: expect.stringContaining('Opened a draft pull request: http') });
    expect(red.stderr).not.toContain(host.token);
    expect(snapshot()).toEqual(before);
    git('config', '--remove-section', `http.${new URL(host.remote).origin}/`);
    const first = await proposed();
    expect(first).toMatchObject({ isDraft: true, base: 'main', changed: ['verdict.yaml'], keys: ['list', 'one'] });
    expect(first.text).toMatch(/^# Mine\n/);
    expect(first.body).toContain('Red: shop on test');

    answers.push({ tests: [get('list'), get('one')] });
    expect((await generate()).code).toBe(0);
    expect(await host.requests()).toMatchObject([
      { number: 1, isDraft: false, body: expect.stringContaining('Green') },
    ]);
    expect((await proposed()).text).not.toContain('/gone');

    const results = async (name, test) => {
      write({ 'run.yaml': { project: 'shop', tests: [{ ...test, requirement: 'R' }] } });
      await run(`run run.yaml --environment ${name} --output results.json`);
    };
    await results('staging', { ...get('one', '/gone'), name: '@team <img src=x> fixes #1' });
    expect(await run('comment results.json --pull-request 1')).toMatchObject({ code: 0 });
    expect(await run('comment results.json --pull-request 9')).toMatchObject({ code: 2 });
    const [written] = await host.comments();
    expect(written).not.toMatch(/<img|<\/code> @team/);
    await host.commentAsOther(written);
    await results('staging', get('one'));
    git('branch', '-m', first.head);
    expect((await run('comment results.json')).stderr).toBe('Updated the comment on pull request 1.\n');
    await results('preview', get('one'));
    expect(await run('comment results.json', { VERDICT_GIT_TOKEN: host.readToken })).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^warning: no comment was written, as the token may not/),
    });
    await run('comment results.json');
    expect((await host.comments()).map((body) => /(Red|Green): shop on \w+/.exec(body)[0])).toEqual([
      'Green: shop on staging',
      'Red: shop on staging',
      'Green: shop on preview',
    ]);
  });
});
