import { describe, expect } from 'vitest';
import { cases } from './cases.ts';
import { sees } from './run.ts';

const it = '<p id=it>Saved</p>';
const box = (style, content = it) => `<div style="${style}">${content}</div>`;
const gap = box('height: 3000px', '');
const atOnce = { timeoutMs: 1 };
const drawer = 'top: 0; width: 400px; right: -500px';
const slides = (shift) =>
  box(
    'width: 300.4px; overflow: hidden',
    box(`display: flex; translate: ${shift}`, box('flex: 0 0 100%', 'First') + box('flex: 0 0 100%')),
  );

const clipped = {
  'in a box with no height': box('height: 0; overflow: hidden; border: 5px solid'),
  'in one that holds something positioned': box('height: 0; overflow: hidden', `${it}<i style="position: fixed">i</i>`),
  'in a scroller with no height': box('max-height: 0; overflow: auto'),
  'in a scroller that is clipped': box('height: 0; overflow: hidden', box('height: 50px; overflow: auto', gap + it)),
  'below the end of a box': box('height: 50px; overflow: clip', gap + it),
  'on the next slide': slides('0'),
  'beside a box that only scrolls down': box('width: 99px; overflow: hidden auto', box('margin-left: 200px')),
  'in a fixed drawer': box(`position: fixed; ${drawer}`),
  'in a fixed sheet below a long page': gap + box('position: fixed; top: 100%'),
  'in a drawer of a page that cannot scroll to it': `<body style="overflow-x: hidden">${box(`position: absolute; ${drawer}`)}`,
  'left of the page': box('position: absolute; left: -9999px'),
  'above a long page': gap + box('position: absolute; top: -200px'),
  'positioned within its box': box('position: relative; height: 0; overflow: hidden', box('position: absolute')),
  'fixed within a transformed box': box('scale: 1; height: 0; overflow: hidden', box('position: fixed')),
  'for screen readers only': box('position: absolute; clip: rect(0 0 0 0)'),
  'by a path': box('clip-path: inset(0 0 100% 0)', box('position: fixed; top: 0')),
  'by a polygon': box('clip-path: polygon(0 0, 100% 0, 100% 0, 0 0)'),
  'by containment': box('contain: paint; height: 0'),
  'in a slot': `<div><template shadowrootmode=open>${box('height: 0; overflow: hidden', '<slot></slot>')}</template>${it}</div>`,
};

const reachable = {
  'below the fold': gap + it,
  'above the fold': `${it}${gap}<script>scrollTo(0, 3000)</script>`,
  'far to the right': box(`position: absolute; ${drawer}`),
  'far to the left of a page that runs from there': `<html dir=rtl>${box('position: absolute; left: -900px')}`,
  'down a scroller in a page that does not scroll': `<body style="overflow: hidden">${box('height: 99px; overflow: auto', gap + it)}`,
  'up a scroller that runs backwards': box(
    'height: 99px; overflow: auto; display: flex; flex-direction: column-reverse',
    box('flex: none', it + gap),
  ),
  'down a body that scrolls by itself': `<html style="overflow: hidden; height: 100%"><body style="overflow: auto; height: 100%">${gap}${it}`,
  'down a page that hides its width': `<body style="overflow-x: hidden; height: 100vh">${gap}${it}`,
  'down a magnified scroller': box('scale: 2; transform-origin: 0 0; height: 99px; overflow: auto', gap + it),
  'on the current slide': slides('-100%'),
  'cut short': box('width: 20px; overflow: hidden; text-overflow: ellipsis'),
  'positioned from outside a box': box('height: 0; overflow: hidden', box('position: absolute')),
  'fixed outside a box': box('position: relative; height: 0; overflow: hidden', box('position: fixed')),
  'in a modal dialog': `${box('scale: 1; height: 0; overflow: hidden', `<dialog id=d>${it}</dialog>`)}<script>d.showModal()</script>`,
  'in an element with no box': '<p id=it style="display: contents; overflow: hidden">Saved</p>',
  'in a rounded shape': box('clip-path: inset(0 round 4px)', box('clip-path: circle(75%)')),
  'in a drawing': '<svg><text id=it y=20>Saved</text></svg>',
  'in a part that is drawn on demand': gap + gap + box('content-visibility: auto'),
};

describe('what is clipped', () => {
  const { passes, fails, errs } = cases();
  const optional = { optional: true, ...atOnce };

  for (const [where, page] of Object.entries(clipped)) {
    const steps = [
      { action: 'expectHidden', element: '#it' },
      { action: 'expectCount', element: '#it', count: 0 },
      sees('Saved', optional),
      sees('Saved', { element: 'html', ...optional }),
      { action: 'expectVisible', element: '#it', ...optional },
    ];
    passes(`is not seen ${where}`, page, steps, ({ subject }) => {
      expect(subject.steps.slice(3).map(({ verdict }) => verdict)).toEqual(['skipped', 'skipped', 'skipped']);
    });
  }
  fails('is said to be hidden', slides('0'), [{ action: 'expectVisible', element: '#it', ...atOnce }], 'but hidden');
  errs('cannot be read', slides('0'), [{ action: 'readText', element: '#it', as: 'x', ...atOnce }], 'but hidden');
  errs('cannot be clicked', slides('0'), [{ action: 'click', element: '#it', ...atOnce }], 'but hidden');
  passes(
    'may be a select that a widget draws',
    '<select style="position: absolute; clip: rect(0 0 0 0)"><option>a<option>b</select>',
    [{ action: 'select', element: 'select', value: 'b' }],
  );
});

describe('what a person can get to', () => {
  const { passes } = cases();
  for (const [where, page] of Object.entries(reachable)) {
    passes(`is seen ${where}`, page, [sees('Saved'), sees('Saved', { element: '#it' })]);
  }
});

describe('a styled checkbox', () => {
  const { passes, errs } = cases();
  const styles = {
    'not displayed': 'display: none',
    invisible: 'visibility: hidden',
    transparent: 'opacity: 0',
    'of no size': 'opacity: 0; width: 0; height: 0',
    clipped: 'position: absolute; width: 1px; height: 1px; clip: rect(0 0 0 0)',
    'off the page': 'position: absolute; left: -9999px',
    covered: 'position: absolute; z-index: -1',
  };
  const set = (element, checked) => [
    { action: 'check', element, checked },
    { action: 'expectValue', element, checked },
  ];
  for (const [how, style] of Object.entries(styles)) {
    passes(
      `is worked through its label when ${how}`,
      `<style>input { ${style} } label { display: inline-block; padding-left: 30px }</style>
       <p><label><input type=checkbox> News</label><p><input type=radio id=r><label for=r>Large</label>`,
      [
        ...set({ label: 'News' }, true),
        ...set({ label: 'News' }, true),
        ...set({ role: 'checkbox', name: 'News' }, false),
        ...set({ role: 'radio', name: 'Large' }, true),
      ],
    );
  }
  const hidden = '<input type=checkbox id=c hidden>';
  passes(
    'but not through a link in it',
    `${hidden}<label for=c>I accept <a href=/gone>the terms and conditions of this service</a></label>`,
    set('#c', true),
  );
  passes('also one tied by script', `${hidden}<label onclick="c.checked = true">News</label>`, set('#c', true));
  const check = [{ action: 'check', element: 'input', timeoutMs: 1500 }];
  errs('not with a hidden label', `${hidden}<label for=c hidden>News</label>`, check, 'but hidden');
  errs('nor a covered one', `${hidden}<label for=c>News</label>${box('position: fixed; inset: 0')}`, check, 'covers');
  errs('nor when disabled', '<label><input type=checkbox hidden disabled>News</label>', check, 'disabled');
  errs('nor when the label is broken', `${hidden}<label>News</label>`, check, 'did not change it');
  errs('nor one of several', '<label><input type=radio hidden>a</label>'.repeat(2), check, '2 elements');
});
