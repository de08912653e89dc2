import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadManifest } from '../../../runner/index.ts';
import { serve } from '../../support/servers.ts';
import { projectWith, verdict } from '../../support/verdict.ts';
import { scriptedModel, status, testsIn, textIn } from './support.ts';

const manifest =
  'project: p\ntests:\n  - { key: home, requirement: UP, name: Up, kind: http, spec: { target: api, path: / } }\n';
const get = (key, useCase, path = '/orders') => ({
  ...{ key, useCase, name: key, kind: 'http' },
  spec: { target: 'api', path, assertions: [status()] },
});

async function project(answers, files = {}, targets = {}) {
  const api = await serve(({ path }, response) => {
    response.statusCode = path === '/orders' ? 200 : 404;
    return {};
  });
  const { prompts, target: llm } = await scriptedModel(...answers);
  const cwd = projectWith(manifest, { api: { type: 'http', url: api.url }, llm, ...targets }, { files });
  const generate = (...more) => verdict(['generate', 'requirement', '--model', 'llm', ...more], { cwd });
  const requirements = async () => (await loadManifest(join(cwd, 'verdict.yaml'))).requirements;
  return { cwd, prompts, generate, requirements };
}

const feature = `\uFEFF# language: de
Funktionalität: Bestellungen
  Kunden sehen nur eigene.
  Grundlage:
    Angenommen ein Kunde
  Szenario: Liste für \${api.X}
    Dann sieht er
      | Nr | Ware |
      | 1  | Tee  |
  Regel: Suche
    Grundlage:
      Angenommen ein Index
    Szenariogrundriss: Suche nach <Wort>
      Wenn er sendet
        """json
        {"q": "<Wort>"}
        """
      Beispiele:
        | Wort   |
        | Tee    |
        | Kaffee |
`.replaceAll('\n', '\r\n');

test("a feature's scenarios become tests that name them, also after a review", async () => {
  const tests = [get('list', 1), get('tea', 2, '/wrong'), get('loose')];
  const reviews = [{ key: 'tea', decision: 'update', reason: 'a typo', spec: get().spec }];
  const { cwd, prompts, generate, requirements } = await project([{ tests }, { reviews }, { tests: [tests[0]] }], {
    'orders.feature': feature,
  });
  const { code, stdout, stderr } = await generate('verdict.yaml', '--from', join(cwd, 'orders.feature'), '--apply');
  expect(code, stderr).toBe(0);
  for (const prompt of prompts)
    expect(prompt.replace(/^ +/gm, '')).toContain(
      'Suche nach Kaffee\nRegel: Suche\nAngenommen ein Kunde\nAngenommen ein Index\nWenn er sendet\n"""json\n{"q": "Kaffee"}',
    );
  expect(prompts[0]).toMatch(/\| 1 \| Tee \|.*Kunden sehen nur eigene/s);
  expect((stdout + stderr).match(/no test .*/g)).toEqual(['no test  orders.feature:21 Suche nach Kaffee']);
  expect(Object.values(await testsIn(cwd)).map(({ generated }) => generated?.source)).toEqual([
    undefined,
    'orders.feature:6 Liste für ${api.X}',
    'orders.feature:20 Suche nach Tee',
    'orders.feature',
  ]);
  expect(await requirements()).toEqual({
    UP: { title: 'UP' },
    orders: { title: 'Bestellungen', useCases: ['Liste für ${api.X}', 'Suche nach Tee', 'Suche nach Kaffee'] },
  });
  const written = textIn(cwd);
  expect((await generate('--from', 'orders.feature')).code).toBe(0);
  expect(textIn(cwd)).toBe(written);
});

test.each([
  ['Feature: F\n  Scenario: S\n    Given a\n      | a | b |\n      | 1 |\n', /a\.feature:5:7.*inconsistent cell/s],
  ['# language: xx\nFeature: F\n', /a\.feature:1:1.*Language not supported/s],
  ['Feature: F\n  Scenario Outline: S\n    Given <a>\n    Examples:\n      | a |\n', /a\.feature:2:3.*no rows/s],
  ['Feature: F\n', /a\.feature.*no scenario/s],
])('a faulty feature is refused with its place: %j', async (text, message) => {
  const { generate, prompts } = await project([], { 'a.feature': text });
  const { code, stderr } = await generate('--from', 'a.feature');
  expect([code, prompts]).toEqual([2, []]);
  expect(stderr).toMatch(message);
});

test("a story's text stays text in the manifest, and a folder is no requirement's id", async () => {
  const title = 'a: [b] # "c" \u0085x: 1 \u001b[2J *d &e {{f}} \\';
  const text = `Feature: ${title}\n  Scenario Outline: ${title} <a>\n    Given a\n    Examples:\n      | a |\n      | 1\\ntests: [] |\n`;
  const { cwd, generate, requirements } = await project([{ tests: [get('list', 1)] }], { 'a.feature': text });
  const { code, stdout, stderr } = await generate('--from', 'a.feature', '.');
  expect(code, stderr).toBe(0);
  expect((await requirements()).a).toEqual({ title, useCases: [`${title} 1\ntests: []`] });
  expect((await testsIn(cwd)).list.generated.source).toBe(`a.feature:6 ${title} 1\ntests: []`);
  expect(stdout + stderr + textIn(cwd)).not.toContain('\u001b');
});

const [id, secret, token] = ['client-id-0815', 'client-secret-4711', 'issued-token-1234'];

/** Follows Xray Cloud's documentation: a token as a JSON string, and lists of at most 100 from `start`. */
async function xrayProject({ failsAt = -1, CLIENT_SECRET = secret, refusals = 1, preconditions = 1 } = {}) {
  const paragraph = { type: 'paragraph', content: [{ type: 'text', text: 'Only their own' }] };
  const own = [
    { steps: [{ action: 'Open orders', data: secret, result: 'A list' }] },
    { gherkin: 'Given a customer', preconditions: { total: preconditions, results: [{ definition: 'Signed in' }] } },
    { unstructured: 'GET /orders is quick' },
    { steps: [{ action: null, callTestIssueId: '0' }] },
  ];
  const all = Array.from({ length: 130 }, (_, index) => ({
    ...{ issueId: String(index), jira: { key: `T-${index}`, summary: `Case ${index}`, description: null } },
    ...{ steps: [], gherkin: null, unstructured: null, ...own[index] },
  }));
  const { url } = await serve(({ path, headers, body }, response) => {
    const { client_id, client_secret, query, variables } = JSON.parse(body);
    if (path === '/api/v2/authenticate' && client_id === id && client_secret === secret)
      return void response.end(JSON.stringify(token));
    if (path !== '/api/v2/graphql' || headers.authorization !== `Bearer ${token}`) {
      response.statusCode = 401;
      return { error: `Authentication failed for ${client_id} ${client_secret}` };
    }
    if (query.includes('getExpandedTest')) return { data: { getExpandedTest: { steps: [{ action: 'Called step' }] } } };
    const { jql, start } = variables;
    if (start > 0 && refusals-- > 0) {
      response.writeHead(429, { 'retry-after': '0.01' }).end('{"error": "Too many requests"}');
      return;
    }
    if (start === failsAt) return { data: null, errors: [{ message: `too busy for ${token}` }] };
    const jira = { summary: `Orders ${token}`, description: { type: 'doc', content: [paragraph] } };
    const tests = { total: all.length, results: all.slice(start, start + 100) };
    return { data: { getCoverableIssues: { results: jql === 'key = "SHOP-12"' ? [{ jira, tests }] : [] } } };
  });
  const xray = { type: 'http', url, vars: { CLIENT_ID: id }, secrets: { CLIENT_SECRET } };
  return project([{ tests: [get('last', 130)] }], {}, { xray });
}

test("every page of a story's Xray tests reaches the model, and no credential does", async () => {
  const { cwd, prompts, generate, requirements } = await xrayProject();
  const { code, stdout, stderr } = await generate('REQ-7', '--from', 'xray:SHOP-12');
  expect(code, stderr).toBe(0);
  expect(prompts[0]).toMatch(
    /Open orders.*A list.*Signed in.*Given a customer.*is quick.*Called step.*Case 129.*Only their own/s,
  );
  expect((await testsIn(cwd)).last.generated.source).toBe('xray:T-129 Case 129');
  expect((await requirements())['REQ-7'].title).toBe('Orders [redacted]');
  expect((stdout + stderr).match(/no test /g)).toHaveLength(129);
  expect([prompts, stdout, stderr, textIn(cwd)].join()).not.toMatch(/client-|issued-|CLIENT_/);
});

test.each([
  [{ failsAt: 100 }, 'SHOP-12', 4, 'too busy for [redacted]'],
  [{ CLIENT_SECRET: 'client-secret-old' }, 'SHOP-12', 4, '401: Authentication failed for [redacted] [redacted]'],
  [{ refusals: 6 }, 'SHOP-12', 4, '429: Too many requests'],
  [{ preconditions: 51 }, 'SHOP-12', 4, 'of the 51 preconditions of T-1'],
  [{}, 'SHOP-13', 2, 'Xray has no story SHOP-13'],
  [{}, 'SHOP-12" OR key = "A-1', 2, 'takes a Jira key'],
])('nothing is written from a story that cannot be read whole: %j %s', async (options, key, exit, message) => {
  const { cwd, prompts, generate } = await xrayProject(options);
  const { code, stderr } = await generate('--from', `xray:${key}`);
  expect([code, prompts, textIn(cwd)]).toEqual([exit, [], manifest]);
  expect(stderr).toContain(message);
});
