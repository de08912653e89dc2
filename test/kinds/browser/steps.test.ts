import { describe, expect } from 'vitest';
import { cases, soon } from './cases.ts';
import { after, reply } from './site.ts';

const button = (name) => ({ role: 'button', name });

describe('actions', () => {
  const { passes, errs } = cases({ '/saved': after(100, reply(200, 'ok')) });

  passes(
    'fill, select, check and press reach the page',
    `<form onsubmit="out.textContent = new URLSearchParams(new FormData(this)); return false">
       <label>Title <input name=title></label> <input name=note placeholder="A note">
       <select name=a data-testid=a><option value=1>Low<option value=2>High</select>
       <select name=b id=b><option value=1>Low<option value=2>High</select>
       <label><input type=checkbox name=on> On</label> <label><input type=checkbox name=off checked> Off</label>
       <button>Send</button>
     </form><p id=out>`,
    [
      { action: 'fill', element: { label: 'Title' }, value: '007' },
      { action: 'select', element: { testId: 'a' }, value: 'High' },
      { action: 'select', element: '#b', value: '2' },
      { action: 'check', element: { label: 'On' } },
      { action: 'check', element: { label: 'Off' }, checked: false },
      { action: 'fill', element: { placeholder: 'note' }, value: 'x' },
      { action: 'press', key: 'y' },
      { action: 'press', key: 'Enter', element: { label: 'Title' } },
      { action: 'expectText', element: '#out', text: 'title=007&note=xy&a=2&b=2&on=on', exact: true },
      { action: 'expectValue', element: { label: 'Title' }, value: '007' },
      { action: 'expectValue', element: { label: 'Off' }, checked: false },
    ],
  );
  passes(
    'hover, doubleClick and reload',
    `<p id=a onmouseover="this.textContent = 'hovered'">a</p><p id=b ondblclick="this.textContent = 'twice'">b</p>`,
    [
      { action: 'hover', element: '#a' },
      { action: 'doubleClick', element: '#b' },
      { action: 'expectText', text: 'hovered twice' },
      { action: 'reload' },
      { action: 'expectText', element: '#b', text: 'b', exact: true },
    ],
  );
  passes(
    'waitFor knows each state',
    `<button id=a disabled>A</button><button id=b>B</button><p id=c>c</p><p id=d>d</p>
     <script>setTimeout(() => { a.disabled = false; b.disabled = true; c.hidden = true; d.id = 'e' }, 200)</script>`,
    [
      { action: 'waitFor', element: '#a', state: 'enabled' },
      { action: 'waitFor', element: '#b', state: 'disabled' },
      { action: 'waitFor', element: '#c', state: 'hidden' },
      { action: 'waitFor', element: '#c', state: 'attached' },
      { action: 'waitFor', element: '#d', state: 'detached' },
      { action: 'waitFor', element: '#e' },
    ],
  );
  passes(
    'within, nth and exact narrow a match, and a hidden twin is no rival',
    `<body onclick="out.textContent += event.target.id"><p id=out></p>
     <nav><button id=a>Save</button></nav><main><button id=b>Save all</button><button id=c>Save</button></main>
     <i class=x hidden>x</i><i class=x id=d>x</i>`,
    [
      { action: 'click', element: { ...button('Save'), within: 'nav' } },
      { action: 'click', element: { ...button('Save'), nth: 1 } },
      { action: 'click', element: { ...button('Save'), exact: true, within: { role: 'main' } } },
      { action: 'click', element: '.x' },
      { action: 'expectText', element: '#out', text: 'abcd', exact: true },
    ],
  );

  const click = (element) => [{ action: 'click', element, ...soon }];
  errs('an element that is not there', '<p>', click(button('Save')), 'click button "Save": the element was not found');
  errs('one that is hidden', '<button hidden>Save</button>', click(button('Save')), 'there, but hidden');
  errs(
    'one that is disabled',
    '<button disabled>Save</button>',
    [{ action: 'click', element: 'button', timeoutMs: 2000 }],
    'is disabled',
  );
  errs(
    'one that is covered',
    '<button>Save</button><div id=shade class=dark style="position: fixed; inset: 0"></div>',
    [{ action: 'click', element: 'button', timeoutMs: 2000 }],
    'another element covers it: div#shade',
  );
  errs(
    'one that is covered by an element without an id',
    '<button>Save</button><div class="modal open" data-id=7 style="position: fixed; inset: 0"></div>',
    [{ action: 'click', element: 'button', timeoutMs: 2000 }],
    'another element covers it: div of class "modal open"',
  );
  errs(
    'several are listed',
    '<button id=a>Save</button><button>Save all</button>',
    click(button('Save')),
    '2 visible elements match: button#a "Save", button "Save all"',
  );
  errs(
    'an option that is not offered',
    '<select><option>Low<option>High</select>',
    [{ action: 'select', element: 'select', value: 'Urgent', timeoutMs: 2000 }],
    'there is no such option; it offers "Low", "High"',
  );
  errs('filling what is no field', '<p>a', [{ action: 'fill', element: 'p', value: 'x' }], 'not an <input>');
  errs('an unknown key', '<p>a', [{ action: 'press', key: 'Entr' }], 'Unknown key');
});

describe('native dialogs', () => {
  const { passes, fails } = cases();
  const page = `<button id=ask onclick="out.textContent = confirm('Sure?') ? 'deleted' : 'kept'">Delete</button>
    <button id=late onclick="setTimeout(() => ask.click(), 100)">Later</button><button id=idle>Idle</button><p id=out>`;
  const shows = (text) => ({ action: 'expectText', text });

  passes('are accepted on request', page, [{ action: 'click', element: '#ask', dialog: 'accept' }, shows('deleted')]);
  passes('also a late one', page, [{ action: 'click', element: '#late', dialog: 'accept' }, shows('deleted')]);
  passes('but not for the next click', page, [
    { action: 'click', element: '#idle', dialog: 'accept' },
    { action: 'click', element: '#ask' },
    shows('kept'),
  ]);
  fails(
    'a dismissed one is named in the failure',
    page,
    [
      { action: 'click', element: '#ask' },
      { ...shows('deleted'), ...soon },
    ],
    'the confirm dialog "Sure?" was dismissed',
  );
});

describe('the subject', () => {
  const { passes, fails, errs } = cases();

  passes(
    'has captures, which later steps read',
    '<title>List</title><h1 style="text-transform: uppercase"> Order\n a7 </h1><input><li>a<li>b<li hidden>c',
    {
      steps: [
        { action: 'readText', element: 'h1', as: 'heading' },
        { action: 'readCount', element: 'li', as: 'rows' },
        { action: 'fill', element: 'input', value: '${captured.rows}' },
        { action: 'expectValue', element: 'input', value: '2' },
        { action: 'expectCount', element: 'li', count: '${captured.rows}' },
      ],
      assertions: [
        { path: 'captured', op: 'equals', value: { heading: 'Order a7', rows: 2 } },
        { path: 'title', op: 'equals', value: 'List' },
        { path: 'url', op: 'contains', value: '/case/' },
      ],
    },
  );
  passes(
    'records an optional miss',
    '<p>a',
    [
      { action: 'click', element: '#cookies', optional: true, ...soon },
      { action: 'expectText', text: 'a' },
    ],
    ({ subject }) => {
      expect(subject.steps.map((step) => step.verdict)).toEqual(['passed', 'skipped', 'passed']);
      expect(subject.steps[1].message).toBe('optional: the element was not found');
    },
  );
  fails(
    'marks the steps that were not reached',
    '<h1>Draft</h1>',
    [{ action: 'expectText', element: 'h1', text: 'Saved', ...soon }, { action: 'reload' }],
    ({ message, subject, failure }) => {
      expect(message).toBe('step 2, expectText "Saved" in h1: the element is there, but shows "Draft"');
      expect(subject.steps.map((step) => step.verdict)).toEqual(['passed', 'failed', 'skipped']);
      expect(failure).toMatchObject({ expected: 'Saved', actual: 'Draft' });
    },
  );
  passes('follows the viewport', '<body onload="document.body.append(innerWidth, `x`, innerHeight)">', {
    viewport: { width: 400, height: 300 },
    steps: [{ action: 'expectText', text: '400x300' }],
  });
  errs('a read of several matches', '<p>a<p>b', [{ action: 'readText', element: 'p', as: 'x', ...soon }], '2 visible');
  errs('a wait that runs out', '<p>a', [{ action: 'waitForText', text: 'b', ...soon }], 'does not show that text');
});
