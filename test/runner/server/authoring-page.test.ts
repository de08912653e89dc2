import { expect, test } from 'vitest';
import { absent, click, count, expectBrowsed, fill, sees } from '../../support/page-steps.ts';
import { testsIn, textIn } from '../authoring/support.ts';
import { manifest, modelTest, startShop } from './authoring-support.ts';

const open = { action: 'open' };
const button = (name) => ({ role: 'button', name, exact: true });
const press = (...keys) => keys.map((key) => ({ action: 'press', key }));
const focused = (selector) => count(`${selector}:focus`, 1);
const field = (path) => `dialog [name="${path}"]`;
const set = (path, value) => ({ action: 'fill', element: field(path), value });
const choose = (path, value) => ({ action: 'select', element: field(path), value });
const problemAt = (path, text) => sees(text, `${field(path)} + .problems`);
/** Chromium logs each refusal as a console error. */
const withRefusals = { consoleErrors: 'record', failedRequests: 'record' };

test('without --authoring there are no buttons', async () => {
  const { url } = await startShop({ args: [] });
  await expectBrowsed(url, { plain: [open, sees('The shop is up'), absent('.actions')] });
});

test('Add test, by keyboard: errors in place, a trial that an edit clears, and the new row', async () => {
  const { url, cwd } = await startShop();
  const steps = [
    ...[
      open,
      fill('Search tests', 'shop is up'),
      { action: 'press', element: button('Add test for REQ-1'), key: 'Enter' },
    ],
    ...[
      focused(field('key')),
      ...press('?', 'Enter'),
      problemAt('key', 'only letters'),
      problemAt('spec.path', 'needed'),
    ],
    ...[focused(field('key')), ...press('End', 'Backspace', 's', 'u', 'm'), absent(`${field('key')} + .problems`)],
    ...[problemAt('spec.path', 'needed'), ...press('Escape'), absent('dialog'), ...press('Enter')],
    ...[{ action: 'expectValue', element: field('key'), value: 'sum' }, set('name', '<b>Totals</b>')],
    ...[set('spec.path', '/orders'), { action: 'press', element: button('Another assertion'), key: 'Enter' }],
    ...[focused(field('spec.assertions[1].path')), set('spec.assertions[1].path', 'bdy.total')],
    ...[set('spec.assertions[1].value', '3'), ...press('Enter'), problemAt('spec.assertions[1].path', 'body')],
    ...[set('spec.assertions[1].path', 'body.total'), ...press('Enter'), sees('Trial run: failed')],
    ...[sees('3', '.expected'), sees('9007199254740993', '.actual'), absent('.command')],
    ...[set('spec.assertions[1].value', '9007199254740993'), absent('.trial'), ...press('Enter')],
    ...[sees('Trial run: passed'), { action: 'press', element: button('Add'), key: 'Enter' }],
    ...[absent('dialog'), sees('<b>Totals</b>', '.fresh:focus'), sees('Wrote 1 test to verdict.yaml')],
    count('.fresh [data-verdict=passed]', 1),
  ];
  await expectBrowsed(url, { steps }, withRefusals);
  expect(textIn(cwd)).toContain('{ path: body.total, op: equals, value: 9007199254740993 }');
});

test("a browser test's trial shows its screenshot, and the form carries over to YAML", async () => {
  const { url, cwd } = await startShop();
  const yaml = 'key: typed\nname: Typed\nkind: sql\ntags: [smoke]\nspec: { query: SELECT 1 }';
  await expectBrowsed(url, {
    steps: [
      ...[open, click(button('Add test for REQ-1')), set('key', 'page')],
      choose('kind', 'browser'),
      ...[
        set('spec.steps[0].path', '/page'),
        choose('spec.steps[1].action', 'screenshot'),
        set('spec.steps[1].name', 'orders'),
      ],
      ...[click(button('Try it')), sees('Trial run: passed'), count('.trial img[src^="data:image/png"]', 1)],
      ...[click(button('Edit as YAML')), focused(field('yaml')), absent('.trial'), set('yaml', yaml)],
      ...[click(button('Try it')), sees('Trial run: skipped'), click(button('Add')), sees('Typed', '.fresh')],
    ],
  });
  expect((await testsIn(cwd)).typed).toMatchObject({ requirement: 'REQ-1', tags: ['smoke'] });
});

test("a browser test's steps are rows, which are filled, moved and removed by keyboard", async () => {
  const { url, cwd } = await startShop();
  const enter = (name) => ({ action: 'press', element: button(name), key: 'Enter' });
  const step = (index, name) => `spec.steps[${index}].${name}`;
  const steps = [
    ...[open, click(button('Add test for REQ-1')), set('key', 'page'), choose('kind', 'browser')],
    ...[
      set(step(0, 'path'), '/page'),
      set(step(1, 'text'), '007'),
      enter('Another step'),
      focused(field(step(2, 'action'))),
    ],
    ...[choose(step(2, 'action'), 'expectCount'), set(step(2, 'count'), '1'), ...press('Enter')],
    ...[problemAt(step(2, 'element.role'), 'element'), focused(field(step(2, 'element.role')))],
    ...[set(step(2, 'element.role'), 'heading'), set(step(2, 'element.name'), 'Orders'), absent('.problems')],
    ...[enter('More fields of step 3'), choose(step(2, 'element.exact'), 'true'), enter('More fields of step 3')],
    ...[absent(field(step(2, 'frame'))), count(field(step(2, 'element.exact')), 1), enter('Move step 3 up')],
    ...[focused('[aria-label="Move step 2 up"]'), enter('Another step'), choose(step(3, 'action'), 'hover')],
    ...[
      set(step(3, 'element.role'), 'h1'),
      set(step(3, 'element.name'), 'unused'),
      choose(step(3, 'element.by'), 'css'),
    ],
    ...[enter('More fields of step 3'), set(step(2, 'timeoutMs'), '50'), ...press('Enter'), sees('Trial run: failed')],
    ...[enter('Remove step 3'), enter('Add'), count('.fresh [data-verdict=passed]', 1)],
  ];
  await expectBrowsed(url, { steps }, withRefusals);
  expect((await testsIn(cwd)).page.spec.steps).toEqual([
    { action: 'open', path: '/page' },
    { action: 'expectCount', element: { role: 'heading', name: 'Orders', exact: true }, count: 1 },
    { action: 'hover', element: { css: 'h1' } },
  ]);
});

test('Write tests shows a failure, then a diff to discard, then one to approve and run', async () => {
  const answers = ['no', 'no', { tests: [modelTest('unwanted')] }, { tests: [modelTest('wanted')] }];
  const { url, cwd } = await startShop({ answers });
  const steps = [
    ...[open, click(button('Write tests for REQ-1')), sees('A customer opens Orders'), count('dialog option', 1)],
    ...[focused(field('model')), ...press('Tab', 'Enter'), sees('no valid test', '[role=alert]'), ...press('Enter')],
    ...[sees('key: unwanted', '.diff:focus'), ...press('Tab', 'Enter'), absent('dialog'), ...press('Enter')],
    ...[focused(field('model')), ...press('Tab', 'Enter'), sees('key: wanted', '.diff:focus')],
    ...[...press('Tab', 'Tab', 'Enter'), count('.fresh [data-verdict=passed]', 1), sees('generation', '.toolbar')],
  ];
  await expectBrowsed(url, { steps }, withRefusals);
  expect(Object.keys(await testsIn(cwd))).toEqual(['home', 'wanted']);
  expect(textIn(cwd).startsWith(manifest)).toBe(true);
});
