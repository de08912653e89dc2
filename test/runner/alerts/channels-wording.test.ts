import fc from 'fast-check';
import { expect, it } from 'vitest';
import { format as slack } from '../../../runner/alerts/slack.ts';
import { format as teams } from '../../../runner/alerts/teams.ts';
import { alertTypes } from '../../../runner/health/alert.ts';
import { gistOf } from '../../../runner/health/gist.ts';
import { scope } from '../../support/documents.ts';
import { closedPort, serve } from '../../support/servers.ts';
import { runTests, testOf } from '../../support/verdict.ts';

const page = 'https://status.example.com';
const base = { ...scope, id: 1, at: '2027-03-02T00:05:00Z', failing: [], reasons: [] };

it('says what broke, since when and at which revision, and links to the test', () => {
  const reason = { key: 'pay', requirement: 'PAY', message: 'got <!channel>\n& more', name: 'Pays', title: 'Cards' };
  const reasons = [{ ...reason, since: '2027-03-01T22:00:00Z', revision: 'b2'.repeat(20), lastPassRevision: 'a1' }];
  expect(slack({ ...base, type: 'went-red', failing: ['pay', 'z'], reasons }, page).text.split('\n')).toEqual([
    'test: sample went red ❌ 2 tests failing',
    '• pay (PAY): got &lt;!channel&gt; &amp; more',
    '    Pays · PAY: Cards',
    '    Failing since 2027-03-01 22:00 UTC (2 h 5 min), at revision b2b2b2b2b2b2, last passed at a1',
    `    ${page}/#project=sample&amp;environment=test&amp;test=pay`,
    '… and 1 more',
    `Status page: ${page}`,
  ]);
});

it('says green only of what is', () => {
  const text = (type, fields) => slack({ ...base, type, ...fields }).text;
  expect(text('went-green', { only: { requirements: ['PAY'] } })).toBe(
    'test: sample went green ✅ for the tests of PAY',
  );
  expect(text('recovered', { resolves: ['failing'], recovered: ['a'] })).toMatch(/^(?!.*green).*Passing again: a$/s);
  expect(text('reminder', { failing: ['a'] })).toContain('still red');
  expect(text('reminder', { unchecked: [] })).toContain('still stale');
  expect(text('flapping', {})).toContain('flapping');
});

it('fits, and holds no markup, whatever the text', () => {
  const text = fc
    .tuple(fc.array(fc.constantFrom(...'<>&{\n\0a😀'), { maxLength: 9 }), fc.nat(100))
    .map(([signs, times]) => signs.join('').repeat(times));
  const reason = fc.record({ key: text, requirement: text, message: text, name: text });
  const reasons = fc.array(reason, { maxLength: 22, size: 'max' });
  const alert = fc.record({
    project: text,
    environment: text,
    cause: text,
    type: fc.constantFrom(...alertTypes),
    reasons,
  });
  const property = fc.property(alert, (fields) => {
    const keys = fields.reasons.map(({ key }) => key);
    const message = { ...base, ...fields, failing: keys, recovered: keys };
    const { text } = slack(message, page);
    expect(text.length).toBeLessThanOrEqual(3000);
    expect(text.isWellFormed()).toBe(true);
    expect(text).not.toMatch(/[<>\0]|&(?!amp;|lt;|gt;)/);
    expect(text).toMatch(/example\.com$/);
    const card = JSON.stringify(teams(message, page));
    expect(Buffer.byteLength(card)).toBeLessThanOrEqual(20_000);
    expect(card).not.toMatch(/\{\{|"TextBlock"|entities/);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

it('gives the gist of real failures', async () => {
  const api = await serve(({ path }, response) =>
    path === '/slow' ? undefined : response.writeHead(path === '/gone' ? 404 : 503).end(),
  );
  const get = (key, path, spec = {}) => testOf(key, 'http', { target: 'api', path, ...spec });
  const status = (value) => ({ path: 'status', op: 'equals', value });
  const { document } = await runTests(
    [
      get('bare', '/pay?a=1'),
      get('asserted', '/pay', { assertions: [status(200)] }),
      get('gone', '/gone', { assertions: [status(200)] }),
      get('unread', '/gone', { assertions: [{ path: 'text', op: 'equals', value: 'here' }] }),
      get('meant', '/pay', { assertions: [status(503), { path: 'text', op: 'equals', value: 'busy' }] }),
      get('slow', '/slow', { timeoutMs: 100 }),
      get('down', '/pay', { target: 'down' }),
    ],
    { api: { type: 'http', url: api.url }, down: { type: 'http', url: `http://127.0.0.1:${await closedPort()}` } },
  );
  expect(document.results.map(gistOf)).toEqual([
    'HTTP 503 from api /pay',
    'HTTP 503 from api /pay',
    'HTTP 404 from api /gone, expected 200',
    'HTTP 404 from api /gone',
    undefined,
    'api /slow: timed out after 100 ms',
    'down /pay: connection refused (ECONNREFUSED)',
  ]);
  expect(gistOf({ verdict: 'failed' })).toBeUndefined();
});
