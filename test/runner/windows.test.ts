import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Secrets } from '../../environments/secrets.ts';
import { archiveCommand } from '../../runner/archive/installed.ts';
import { rerunCommand } from '../../runner/cli/options/rerun.ts';
import { curlLine } from '../../runner/engine/curl-dialects.ts';
import { redactAgain } from '../../runner/engine/redactor.ts';
import { rename } from '../../runner/files/rename.ts';
import { isRunning, killNow, killTree } from '../../runner/process/process-tree.ts';
import { shellWord } from '../../runner/process/shell-words.ts';
import { variableOf } from '../../runner/process/variables.ts';
import { folderWith } from '../support/verdict.ts';

afterEach(() => vi.unstubAllEnvs());

describe('taskkill', () => {
  /** Puts a stand-in on PATH, and gives what it has been asked. */
  function watchTaskkill() {
    const folder = folderWith({ taskkill: '#!/bin/sh\necho "$@" >> "$0.log"\n' });
    const log = join(folder, 'taskkill.log');
    chmodSync(join(folder, 'taskkill'), 0o755);
    vi.stubEnv('PATH', folder);
    return () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  }
  const idle = () => spawn(process.execPath, ['-e', 'setTimeout(() => {}, 20_000)']);

  test('is given a running child once, and the child ends even if taskkill does nothing', async () => {
    const [asked, child] = [watchTaskkill(), idle()];
    await killTree(child, 0, 'win32');
    await once(child, 'exit');
    killNow(child, 'win32');
    expect(asked()).toBe(`/pid ${child.pid} /t /f\n`);
  });

  test.each([
    { exitCode: 0, signalCode: null },
    { exitCode: null, signalCode: 'SIGTERM' },
  ])('is not given an id that a stranger has taken over: %o', async (end) => {
    const [asked, stranger] = [watchTaskkill(), idle()];
    const exited = { ...end, pid: stranger.pid };
    killNow(exited, 'win32');
    await killTree(exited, 0, 'win32');
    const running = [isRunning(exited, 'win32'), isRunning(stranger, 'win32')];
    stranger.kill();
    expect([asked(), running]).toEqual(['', [false, true]]);
  });
});

describe('words for cmd and PowerShell', () => {
  test.each([
    ['C:\\shop\\verdict.yaml', 'C:\\shop\\verdict.yaml'],
    ['', '""'],
    ['1e3', '"1e3"'],
    ['@a,b', '"@a,b"'],
    ["it's 100% (a & b)", '"it\'s 100% (a & b)"'],
    ['api=http://h/caf%C3%A9?a=1&b=2', '"api=http://h/caf%C3%A9?a=1&b=2"'],
    ['{"a":"b c"}', '"{""a"":""b c""}"'],
    ['.\\my tests\\', '.\\m"y tests"\\'],
    ['a $HOME %PATH%', 'a" $"H"OME %"P"ATH%"'],
    ['$(a)\n`%PATH%', '"`$(a)$([char]10)``%$()PATH%"'],
  ])('%j', (text, word) => expect(shellWord(text, 'win32')).toBe(word));

  test('cmd meets no line break or variable, and nothing but text outside quotes', () => {
    const unit = fc.constantFrom(...'aZ1 "\'`$%&|<>^()\\\n\r;{”', 'PATH');
    fc.assert(
      fc.property(fc.string({ unit }), (text) => {
        const word = shellWord(text, 'win32');
        expect(word).not.toMatch(/[\r\n]|%PATH/);
        expect(word.replace(/"[^"]*"/g, '')).toMatch(/^[\w\\]*$/);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  test('an archive is run again through Node', () => {
    expect(archiveCommand('my checks\\run-tests', 'win32')).toBe('node "my checks\\run-tests"');
    expect(archiveCommand('my checks/run-tests', 'linux')).toBe("'./my checks/run-tests'");
  });

  test('curl reads the secrets itself', () => {
    const options = [['--globoff'], ['--header', 'a: {{b}} \0API_TOKEN\0'], ['--data-raw', '{"q":"$id"}']];
    expect(curlLine(options, 'http://h/?key=\0API_TOKEN\0&a', 'win32')).toBe(
      'curl.exe --variable %API_TOKEN --globoff --expand-header "a: \\{{b}} {{API_TOKEN}}" -d"{""q"":""$"i"d""}" --expand-url "http://h/?key={{API_TOKEN}}&a"',
    );
  });

  test('quoting does not keep a secret from being hidden', () => {
    const secret = 'it\'s$Zq7"Kx9Lm';
    const secrets = new Secrets([secret]);
    expect(rerunCommand('verdict run', [], { target: [`api=http://h/${secret}`] }, secrets)).not.toContain('Kx9');
    const result = { failure: { curl: curlLine([['--data-raw', `a=${secret}`]], 'http://h', 'win32') } };
    redactAgain(result, secrets);
    expect(JSON.stringify(result)).not.toContain('Kx9');
  });
});

test('only Windows ignores the case of a variable', () => {
  expect(['win32', 'linux'].map((platform) => variableOf({ Path: 'a' }, 'PATH', platform))).toEqual(['a', undefined]);
  expect(variableOf({}, 'constructor', 'win32')).toBeUndefined();
});

test('only Windows tries again to rename a file that is open', () => {
  const busyOnce = () =>
    vi.fn().mockImplementationOnce(() => {
      throw Object.assign(new Error('busy'), { code: 'EPERM' });
    });
  const attempt = busyOnce();
  rename('a', 'b', 'win32', attempt);
  expect(attempt).toHaveBeenCalledTimes(2);
  expect(() => rename('a', 'b', 'linux', busyOnce())).toThrow('busy');
});
