import { expect, test } from 'vitest';
import { weakeningOf } from '../../../runner/authoring/model/weakening.ts';
import { plainTest } from '../../support/inputs.ts';
import { testOf } from '../../support/verdict.ts';
import { status } from './support.ts';

const some = (value) => ({ path: 'body.items', op: 'minLength', value });
const http = (spec) => testOf('a', 'http', { target: 'api', path: '/a', assertions: [some(2)], ...spec });
const sql = (query) => testOf('a', 'sql', { query });
const open = { action: 'open', path: '/' };
const click = { action: 'click', element: { role: 'link', name: 'Order' } };
const shows = { action: 'expectText', element: { role: 'heading' }, text: 'Orders' };
const hides = { action: 'expectHidden', element: { role: 'alert' } };
const browser = (steps, spec) => testOf('a', 'browser', { steps, consoleErrors: 'fail', ...spec });
const page = browser([open, click, shows, hides]);
const flow = (step) =>
  testOf('a', 'flow', { steps: [{ kind: 'http', spec: http().spec, capture: { id: 'body.id' }, ...step }] });

test.each([
  ['a dropped assertion', http(), http({ assertions: [] })],
  ['a lower bound', http(), http({ assertions: [some(1)] })],
  ['another operator', http(), http({ assertions: [{ path: 'body.items', op: 'exists' }] })],
  ['a status that excuses the failure', http(), http({ assertions: [some(2), status(404)] })],
  ['a range of statuses', http(), http({ assertions: [some(2), { path: '$.status', op: 'atLeast', value: 200 }] })],
  ['allowError', http(), http({ allowError: true })],
  ['polling', http(), http({ poll: { forMs: 1000 } })],
  ['a wait', http(), http({ delayMs: 1000 })],
  ['a shorter wait', http({ delayMs: 1000 }), http({ delayMs: 1 })],
  ['another target', http(), http({ target: 'stub' })],
  ['another method', http(), http({ method: 'HEAD' })],
  ['a label', http(), http({ requires: ['never'] })],
  ['credentials for an anonymous test', http({ anonymous: true }), http()],
  [
    'another way to be refused',
    http({ assertions: [status(404)] }),
    http({ assertions: [status(404)], path: '/none' }),
  ],
  ['another documented path', { ...http(), generated: { by: 'openapi' } }, http({ path: '/health' })],
  ['another kind', http(), sql('SELECT 1')],
  ['a constant query', sql('SELECT n FROM t'), sql('SELECT 1 AS n')],
  ['a query that finds nothing', sql('SELECT n FROM t'), sql('SELECT n FROM t WHERE false')],
  ['a dropped expectation', page, browser([open, click, shows])],
  ['a dropped action', page, browser([open, shows, hides])],
  ['an optional step', page, browser([open, click, { ...shows, optional: true }, hides])],
  ['other text', page, browser([open, click, { ...shows, text: 'O' }, hides])],
  ['a wider element', page, browser([open, click, { ...shows, element: 'body' }, hides])],
  ['a narrower absence', page, browser([open, click, shows, { ...hides, element: { role: 'alert', name: 'x' } }])],
  ['a way round the link', page, browser([open, click, { action: 'open', path: '/orders' }, shows, hides])],
  ['an expected error page', page, browser([{ ...open, status: 404 }, click, shows, hides])],
  ['a click on a button', page, browser([open, { ...click, element: { role: 'button', name: 'Go' } }, shows, hides])],
  ['ignored console errors', page, browser(page.spec.steps, { consoleErrors: 'ignore' })],
  ['another capture', flow(), flow({ capture: { id: 'status' } })],
  ['a weaker step of a flow', flow(), flow({ spec: http({ assertions: [] }).spec })],
])('%s is a weakening', (_, before, after) => {
  expect(weakeningOf(plainTest(before), plainTest(after))).toEqual(expect.any(String));
});

test.each([
  ['a path and a query', http(), http({ path: '/b', query: { a: '1' }, method: 'get' })],
  ['more and tighter assertions', http(), http({ assertions: [status(), some(3)] })],
  ["a column's name", sql('SELECT n FROM t'), sql('SELECT total AS n FROM t')],
  ["a link's name", page, browser([open, { ...click, element: { role: 'link', name: 'Orders' } }, shows, hides])],
  [
    'a wait and a narrower element',
    page,
    browser([
      open,
      { action: 'waitFor', element: 'nav' },
      click,
      { ...shows, element: { role: 'heading', nth: 0 } },
      hides,
    ]),
  ],
])('%s may be corrected', (_, before, after) => {
  expect(weakeningOf(plainTest(before), plainTest(after))).toBeUndefined();
});
