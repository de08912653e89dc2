import { describe } from 'vitest';
import { cases, soon } from './cases.ts';
import { sees } from './run.ts';

describe('text checks', () => {
  const { passes, fails, errs } = cases();

  passes('ignore case and fold whitespace', '<p>Hello,\n  <b>wide</b>&nbsp;WORLD</p><p>next (1+1)', [
    sees('hello, wide world next (1+1)'),
    sees('HELLO,   wide world', { element: 'p', exact: true }),
    { action: 'expectText', pattern: '^hello, \\w+ world$', element: 'p' },
    { action: 'expectText', pattern: 'next|x', element: 'p' },
  ]);
  passes(
    'read shadow trees, buttons, the chosen option and many matches',
    `<div><template shadowrootmode=open>before <slot></slot> after</template>slotted</div>
     <input type=submit value=Send> <select><option>Low<option selected>High</select>${'<li>row'.repeat(30)}<li>last`,
    [sees('before slotted after'), sees('Send'), sees('High'), sees('last', { element: 'li' })],
  );
  passes('find a number at the end of a sentence, or in a cell', '<p>Total: 5. Order-7<table><td>1<td>2</table>', [
    sees('total: 5'),
    sees('7'),
    sees('1 2'),
    { action: 'expectVisible', element: { text: 'Total: 5' } },
  ]);
  passes('take any characters as they are', `<p>It's "1/2" >> 100% [ok] \\d e\u0301t\u00e9 ÖL`, [
    sees(`it's "1/2" >> 100% [ok] \\d \u00e9te\u0301 öl`, { element: 'p', exact: true, timeoutMs: 600_000 }),
  ]);
  passes('can expect an empty element', '<p></p>', [sees('', { element: 'p', exact: true })]);

  const unseen = {
    hidden: '<p hidden>Saved',
    invisible: '<p style="visibility: hidden">Saved',
    transparent: '<div style="opacity: 0"><p>Saved</div>',
    collapsed: '<div style="height: 0; overflow: hidden"><p>Saved</div>',
    'in closed details': '<details><summary>More</summary>Saved</details>',
    'in a script': '<script>"Saved"</script>',
    'in the title': '<title>Saved</title>',
    'in a field': '<input value=Saved><textarea>Saved</textarea>',
    'in another option': '<select><option>Draft<option>Saved</select>',
  };
  for (const [where, page] of Object.entries(unseen)) {
    fails(`miss text that is ${where}`, page, [sees('Saved', soon)], 'the page does not show that text');
  }
  fails('miss text in a collapsed parent', unseen.collapsed, [sees('Saved', { element: 'p', ...soon })], 'but hidden');
  fails('miss a hidden element', unseen.hidden, [sees('Saved', { element: 'p', ...soon })], 'there, but hidden');
  fails('miss a longer number', '<p>13 issues, 1.3 issues, -3 issues', [sees('3 issues', soon)], 'does not show');
  fails(
    'miss it as an element too',
    `<button>It's "order" 12</button>`,
    [{ action: 'expectVisible', element: { role: 'button', name: `It's "order" 1` }, ...soon }],
    'not found',
  );
  fails(
    'want all of an exact text',
    '<p>Not saved',
    [sees('saved', { element: 'p', exact: true, ...soon })],
    'Not saved',
  );
  errs(
    'refuse a text that turns out empty',
    '<p style="height: 1em"></p>',
    [{ action: 'readText', element: 'p', as: 'nothing' }, sees('${captured.nothing}')],
    'has no value',
  );
  errs(
    'stop a pattern that backtracks',
    `<p>${'a'.repeat(60)}!`,
    [{ action: 'expectText', pattern: '^(a+)+$' }],
    'one second',
  );
});

describe('other checks', () => {
  const { passes, fails, errs } = cases();
  const list = '<li>a<li>b<li hidden>c</li><select><option>1<option>2</select><input type=hidden value=7>';

  passes('count what is visible, and options', list, [
    { action: 'expectCount', element: 'li', count: 2 },
    { action: 'expectCount', element: 'option', count: 2 },
    { action: 'expectCount', element: 'table', count: 0 },
    { action: 'expectVisible', element: 'li' },
    { action: 'expectHidden', element: { text: 'c' } },
    { action: 'expectValue', element: 'input', value: '7' },
    { action: 'expectUrl', contains: '/case/' },
    { action: 'expectUrl', pattern: '/case/\\d+$' },
  ]);
  fails(
    'a wrong count',
    list,
    [{ action: 'expectCount', element: 'li', count: 3, ...soon }],
    '2 visible, and 1 hidden',
  );
  fails('hidden must hold for all', list, [{ action: 'expectHidden', element: 'li', ...soon }], '2 matching elements');
  fails('a wrong value', list, [{ action: 'expectValue', element: 'select', value: '2', ...soon }], 'holds "1"');
  fails('a wrong URL', list, [{ action: 'expectUrl', contains: '/CASE', ...soon }], 'the URL is http');
  for (const element of ['li[', 'li:nope', 'nope=li', '//li[', { css: 'a >' }]) {
    const step = { action: 'expectHidden', element, optional: true };
    errs(`the invalid selector ${JSON.stringify(element)}`, list, [step], 'the selector is not valid');
  }
  errs('a mistyped role', list, [{ action: 'expectHidden', element: { role: 'buton' } }], 'did you mean "button"');
});
