import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { manyTests, runOf } from '../../support/documents.ts';
import { is } from '../../support/expectations.ts';
import { encodings, everyFileIn, leaksIn } from '../../support/leaks.ts';
import { serve } from '../../support/servers.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';
import { formats, hostileRun, notGreen, reportFlags, reportsIn, reportsOf } from './samples.ts';

const manifest = `project: shop
tests:
  - { key: up, requirement: R1, name: It is up, kind: http, spec: { target: api, path: / } }
  - key: total
    requirement: R1
    name: The total is exact
    kind: http
    spec:
      target: api
      path: /
      assertions:
        - { path: body.total, op: equals, value: 9007199254740992 }
  - { key: rows, requirement: R2, name: Rows, kind: sql, spec: { query: SELECT 1 } }
`;

test('a run and its saved results give the same reports, which point at the line and keep numbers exact', async () => {
  const { url } = await serve((_, response) => {
    response.setHeader('content-type', 'application/json').end('{"total":9007199254740993,"2":1.50,"1":-0}');
  });
  const cwd = projectWith(manifest, { api: { type: 'http', url } });
  expect((await verdict(['run', '-o', 'results.json', ...reportFlags('live')], { cwd })).code).toBe(1);
  expect((await verdict(['report', 'results.json', ...reportFlags('saved')], { cwd })).code).toBe(0);
  const live = reportsIn(join(cwd, 'live'));
  expect(reportsIn(join(cwd, 'saved'))).toEqual(live);

  for (const format of formats) expect(live[format], format).toContain('9007199254740993');
  for (const format of ['junit', 'markdown', 'html']) expect(live[format], format).toContain('verdict.yaml:12:');
  expect(live.junit).toContain('<testsuites name="shop on test" tests="3" failures="1" errors="0"');
  expect(live.junit).toMatch(/<testcase name="rows: Rows" classname="R2"[^>]*>\s*<skipped message=".*database/);
  expect(live.junit.match(/<testcase [^>]* file="verdict\.yaml"/g)).toHaveLength(3);
  expect(live.github).toMatch(/^::error file=verdict\.yaml,line=12,col=\d+,title=total%3A The total is exact::body/m);
  expect(JSON.parse(live.sarif).runs[0].results).toMatchObject([
    {
      ruleId: 'total',
      level: 'error',
      locations: [{ physicalLocation: { artifactLocation: { uri: 'verdict.yaml' }, region: { startLine: 12 } } }],
    },
  ]);
});

const looksGreen = {
  junit: (text) => !/<(error|failure) /.test(text),
  sarif: (text) => JSON.parse(text).runs[0].results.every((result) => result.level !== 'error'),
  markdown: (text) => text.startsWith('## ✅ Green'),
  github: (text) => !/^::error /m.test(text),
  html: (text) => text.includes('class="banner green"'),
};
const greenFormats = (reports) => formats.filter((format) => looksGreen[format](reports[format]));

test('a green run is green in every format, with a skip and a flaky pass too', async () => {
  const reports = await reportsOf(runOf({ a: 'passed', b: 'skipped', c: { verdict: 'passed', flaky: true } }));
  expect(greenFormats(reports)).toEqual(formats);
  expect(reports.junit).toContain('<flakyFailure ');
  expect(reports.github).toContain('::warning title=c');
});

test.each(Object.entries(notGreen))('%s is green in no format', async (_, document) => {
  const reports = await reportsOf(document);
  expect(greenFormats(reports)).toEqual([]);
  expectGithubToAccept(reports.sarif);
});

function expectGithubToAccept(sarif) {
  const [{ tool, results }] = JSON.parse(sarif).runs;
  const some = { text: expect.stringMatching(/^.{1,1000}$/) };
  expect(results.length).toBeGreaterThan(0);
  for (const { ruleId, ruleIndex, locations } of results) {
    expect(locations).toMatchObject([{ physicalLocation: { artifactLocation: { uri: expect.any(String) } } }]);
    const rule = { id: ruleId, shortDescription: some, fullDescription: some, help: some };
    expect(tool.driver.rules[ruleIndex]).toMatchObject(rule);
  }
}

test('SARIF has what GitHub requires for a test with no place and a long name', async () => {
  expectGithubToAccept((await reportsOf(runOf({ a: { verdict: 'failed', name: 'long '.repeat(300) } }))).sarif);
});

test("users' text stays text in every format", async () => {
  const reports = await reportsOf(hostileRun());
  for (const [format, text] of Object.entries(reports)) {
    expect(text.replaceAll('\n', ''), format).not.toMatch(/\p{Cc}/u);
    if (format !== 'html') expect(text, format).not.toMatch(/^\s*::error::/m);
  }
  for (const format of ['junit', 'markdown', 'html']) expect(reports[format], format).not.toContain('<img');
  expect(reports.junit).not.toMatch(/]]>|\uffff/);
  expect(reports.markdown).not.toContain('](http');
  expect(reports.markdown.replace(/<pre>.*?<\/pre>|<code>.*?<\/code>/gs, '')).not.toContain('@all');
  expect(
    reports.markdown
      .split('\n')
      .at(-2)
      .match(/(?<!\\)\|/g),
  ).toHaveLength(5);
  expect(reports.github.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^::notice title=[^:,]*::1 failed, 1 skipped$/),
    expect.stringMatching(/^::error file=a%2Cb%3A[^:,]*,line=3,col=5,title=[^:,]*::/),
  ]);
  expect(reports.github).not.toContain('##[');
  const [{ message, locations }] = JSON.parse(reports.sarif).runs[0].results;
  expect(message.text).not.toContain('a](');
  expect(locations[0].physicalLocation.artifactLocation.uri).toMatch(/^[\w%./()-]+$/);
});

test('Markdown fits a comment and counts what it leaves out, while the other formats keep every test', async () => {
  const long = (index) => `${index} ${'<€'.repeat(300)}`;
  const tests = Array.from({ length: 1200 }, (_, index) => [
    `t${index}`,
    { verdict: index % 2 ? 'skipped' : 'failed', name: long(index), message: long(index), requirement: long(index) },
  ]);
  const { markdown, junit, html } = await reportsOf(runOf({ ...manyTests(5), ...Object.fromEntries(tests) }));
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
  const shown = markdown.match(/<\/details>/g).length;
  expect(markdown).toContain(`… and ${600 - shown} more failures`);
  expect(markdown).toMatch(/more reasons.*more requirements/s);
  expect(junit.match(/<testcase /g)).toHaveLength(1205);
  expect(html.match(/ id="test-/g)).toHaveLength(1205);
});

test('a screenshot is embedded only when the file has its hash, from the working folder or beside the results', async () => {
  const contents = { here: 'one picture', beside: 'another picture', other: 'a private file' };
  const shot = (name, path, content) => ({ type: 'screenshot', name, path, sha256: sha256(content) });
  const evidence = [
    shot('here', 'here.png', contents.here),
    shot('beside', 'shots/beside.png', contents.beside),
    shot('swapped', 'private.txt', 'what was photographed'),
    shot('a folder', 'saved', 'nothing'),
    shot('gone', 'gone.png', 'nothing either'),
  ];
  const cwd = folderWith({
    'saved/results.json': runOf({ a: { verdict: 'failed', evidence } }),
    ...{ 'here.png': contents.here, 'saved/shots/beside.png': contents.beside, 'private.txt': contents.other },
  });
  const { stdout } = await verdict(['report', 'saved/results.json', '--report', 'html=-'], { cwd });
  expect([...stdout.matchAll(/image\/png;base64,([^"]*)/g)].map(([, data]) => atob(data))).toEqual([
    contents.here,
    contents.beside,
  ]);
  expect(stdout.match(/is not included/g)).toHaveLength(3);
});

test('bad usage is refused before anything runs or is replaced, and one unwritable report spares the others', async () => {
  const { url, requests } = await serve(() => ({}));
  const files = { 'results.json': runOf({ a: 'passed' }) };
  const cwd = projectWith(manifest, { api: { type: 'http', url } }, { files });
  const refusals = [
    [['run', '--report', 'pdf=a.pdf'], 'junit, markdown, html, sarif, github'],
    [['run', '--report', 'junit'], 'FORMAT=FILE'],
    [['run', '--report', 'junit=a', '--report', 'html=./a'], 'Another report'],
    [['report', 'results.json'], '--report FORMAT=FILE'],
    [['report', 'results.json', '--report', 'html=results.json'], 'would replace'],
    [['report', 'verdict.yaml', '--report', 'html=a'], 'verdict.yaml'],
  ];
  for (const [args, cause] of refusals)
    expect(await verdict(args, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(requests).toEqual([]);
  expect(JSON.parse(readFileSync(join(cwd, 'results.json')))).toEqual(files['results.json']);

  const args = ['report', 'results.json', '--report', 'junit=verdict.yaml/a', '--report', 'sarif=b'];
  expect(await verdict(args, { cwd })).toMatchObject({ code: 4, stderr: expect.stringContaining('cannot be written') });
  expect(existsSync(join(cwd, 'b'))).toBe(true);
});

test('a secret of any shape reaches no report and no dashboard', async () => {
  const core = 'Zq7Kx9';
  const signs = fc.string({ unit: fc.constantFrom(...'\\"\'<>&%+/=*_[|`é😀'), minLength: 1, maxLength: 30 });
  for (const [head, tail] of fc.sample(fc.tuple(signs, signs), { seed: 5, numRuns: 3 })) {
    const secret = head + core + tail;
    const { url } = await serve(() => ({ echo: Object.values(encodings).map((encode) => encode(secret)) }));
    const spec = { target: 'api', path: '/${api.S}', method: 'POST', body: { note: '${api.S}' } };
    const tests = [
      testOf('whole', 'http', { ...spec, assertions: [is('body', '${api.S}'), is('text', '')] }),
      testOf('held', 'http', { ...spec, assertions: [is('body.echo[0]', '${api.S}')] }),
    ];
    const cwd = projectWith(tests, { api: { type: 'http', url, secrets: { S: '${env.S}' } } });
    const run = ['run', '--verbose', '-o', 'results.json', '--store', 'store.db', ...reportFlags('out/live')];
    expect((await verdict(run, { cwd, env: { S: secret } })).code).toBe(1);
    await verdict(['report', 'results.json', ...reportFlags('out/saved')], { cwd });
    expect((await verdict(['report', '--store', 'store.db', '--out', 'out/dashboard'], { cwd })).code).toBe(0);
    for (const text of Object.values(reportsIn(join(cwd, 'out/saved')))) expect(text).toContain('redacted');
    expect(leaksIn(everyFileIn(join(cwd, 'out')), core)).toEqual([]);
  }
});
