/** The dialogs, where a test must act between two steps: hold a request back, edit a file, or answer a question. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { findBrowser } from '../../../kinds/browser/executable.ts';
import { testsIn, textIn } from '../authoring/support.ts';
import { manifest, modelTest, startShop } from './authoring-support.ts';

const browser = await chromium.launch({ executablePath: findBrowser(process.env) });
afterAll(() => browser.close());

async function openShop(options) {
  const shop = await startShop(options);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  await page.goto(shop.url);
  const click = (name) => page.getByRole('button', { name, exact: true }).click();
  const field = (path) => page.locator(`dialog [name="${path}"]`);
  const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const closed = () => page.locator('dialog').waitFor({ state: 'detached' });
  async function addTest(fields) {
    await click('Add test for REQ-1');
    for (const [path, text] of Object.entries(fields))
      await (path === 'kind' ? field(path).selectOption(text) : field(path).fill(text));
  }
  /** Clicks, and closes the dialog before the request has reached the server. */
  async function clickAndClose(name, route) {
    let hold = (_) => {};
    const held = new Promise((resolve) => (hold = resolve));
    await page.route(`**/${route}?*`, hold, { times: 1 });
    await click(name);
    const request = await held;
    await page.keyboard.press('Escape');
    await closed();
    await request.continue();
  }
  return { ...shop, page, click, field, sees, closed, addTest, clickAndClose };
}

test('SQL that can never run is refused beside the query, and parameters are rows', async () => {
  const { cwd, click, field, sees, addTest } = await openShop();
  await addTest({ key: 'open', kind: 'sql', 'spec.query': 'DELETE FROM orders' });
  await click('Add');
  await sees('[name="spec.query"]:focus + .problems', 'DELETE is not a query');
  expect(textIn(cwd)).toBe(manifest);

  await field('spec.query').fill('SELECT $1, $2, $3');
  for (const [index, text] of ['open, paid', '', '9007199254740993'].entries()) {
    await click('Another parameter');
    await field(`spec.params[${index}]`).fill(text);
  }
  await click('Add');
  await sees('[name="spec.params[1]"]:focus + .problems', 'empty text');
  await field('spec.params[1]').fill('"7"');
  await click('Add');
  await sees('.receipt', 'UNSET_DATABASE');
  expect(textIn(cwd)).toContain('params: ["open, paid", "7", 9007199254740993]');
});

test('comments are written, and edited YAML is discarded only after a question', async () => {
  const { cwd, page, click, field, sees, addTest } = await openShop();
  const answers = ['dismiss', 'accept'];
  page.on('dialog', (question) => question[answers.shift()]());
  const yaml = '# Why it matters\nkey: a\nname: A\nkind: http\nspec:\n  path: /orders # the list\n';
  await addTest({ key: 'a' });
  for (const name of ['Edit as YAML', 'Discard the YAML', 'Edit as YAML']) await click(name);
  expect(answers).toHaveLength(2);
  await field('yaml').fill(yaml);
  await click('Discard the YAML');
  expect([answers, await field('yaml').count()]).toEqual([['accept'], 1]);
  expect(await field('yaml').inputValue()).toBe(yaml);
  await click('Discard the YAML');
  await click('Edit as YAML');
  await field('yaml').fill(yaml.replace('spec:', 'spec:\n  target: api'));
  await click('Add');
  await sees('.receipt', 'Wrote 1 test');
  expect(textIn(cwd)).toContain('  # Why it matters\n  - key: a\n');
  expect(textIn(cwd)).toContain('path: /orders # the list\n');
});

test('closing during a write shows its receipt or its failure, and Discard brings back neither', async () => {
  const answers = [{ tests: [modelTest('wanted')] }, { tests: [modelTest('unwanted')] }];
  const { cwd, page, click, field, sees, closed, addTest, clickAndClose } = await openShop({ answers });
  await addTest({ key: 'home', 'spec.path': '/orders' });
  await clickAndClose('Add', 'tests');
  await sees('.receipt.red', 'duplicate key');
  await addTest({ key: 'orders' });
  await clickAndClose('Add', 'tests');
  await sees('.receipt', 'Wrote 1 test');
  await addTest({});
  expect(await field('key').inputValue()).toBe('');
  await click('Close');

  for (const name of ['Write tests for REQ-1', 'Ask the model']) await click(name);
  await clickAndClose('Approve', 'approval');
  await sees('.receipt', 'Wrote 1 test');
  for (const name of ['Write tests for REQ-1', 'Ask the model', 'Discard']) await click(name);
  await closed();
  expect(await page.locator('.receipt').count()).toBe(0);
  expect(Object.keys(await testsIn(cwd))).toEqual(['home', 'orders', 'wanted']);
});

test('a failed Ask again keeps the diff, which can still be approved', async () => {
  const { cwd, page, click, sees } = await openShop({ answers: [{ tests: [modelTest('wanted')] }, 'no'] });
  for (const name of ['Write tests for REQ-1', 'Ask the model', 'Ask again']) await click(name);
  await sees('dialog [role=alert]', 'no valid test');
  expect(await page.locator('.diff').allTextContents()).toEqual([expect.stringContaining('key: wanted')]);
  await click('Approve');
  await sees('.receipt', 'Wrote 1 test');
  expect(Object.keys(await testsIn(cwd))).toEqual(['home', 'wanted']);
});

test('Approve does not restore a test that was deleted meanwhile', async () => {
  const renamed = { ...modelTest('list'), name: 'A better name' };
  const answers = [{ tests: [modelTest('list')] }, { tests: [renamed, modelTest('wipe', { method: 'DELETE' })] }];
  const { cwd, click, sees } = await openShop({ answers });
  for (const name of ['Write tests for REQ-1', 'Ask the model', 'Approve']) await click(name);
  await sees('.receipt', 'Wrote 1 test');
  for (const name of ['Write tests for REQ-1', 'Ask the model']) await click(name);
  await sees('.diff', 'A better name');
  writeFileSync(join(cwd, 'verdict.yaml'), manifest);
  await click('Approve');
  await sees('.receipt', 'Wrote');
  expect(Object.keys(await testsIn(cwd))).toEqual(['home', 'wipe']);
  await sees('.receipt', 'list is left out: it was deleted');
  await sees('.receipt', 'wipe will not run: it is disabled, as it could change data');
});

test('a test that will not run here says why, in the form and on its receipt', async () => {
  const { click, field, sees, addTest } = await openShop();
  await addTest({ key: 'wipe', 'spec.path': '/orders' });
  await field('spec.method').selectOption('DELETE');
  await click('Try it');
  await sees('.trial', 'lacks the label "writes"');
  await click('Add');
  await sees('.receipt', 'wipe will not run here: the environment lacks the label "writes"');
  await addTest({ kind: 'endpoint' });
  await sees('dialog .notice', 'no target for this kind');
});
