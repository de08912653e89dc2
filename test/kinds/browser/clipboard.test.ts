import { expect, test } from 'vitest';
import { browserTest, flowTest, open, runTests } from './run.ts';
import { serve } from './site.ts';

const press = (key) => ({ action: 'press', key, element: 'input' });
const copy = (value) => [
  open('/'),
  { action: 'fill', element: 'input', value },
  press('ControlOrMeta+A'),
  press('ControlOrMeta+C'),
];
const pasting = (step) => [open('/'), step, { action: 'readValue', element: 'input', as: 'pasted' }];

test('a test pastes what it has copied itself, and never what another has', async () => {
  const paste = pasting(press('ControlOrMeta+V'));
  const { results } = await runTests(
    [
      browserTest('copies', copy('left')),
      flowTest('own', [
        { kind: 'browser', spec: { steps: copy('own') } },
        { kind: 'browser', spec: { steps: paste, assertions: ['captured.pasted equals own'] } },
      ]),
      browserTest('key', paste),
      browserTest('insert', pasting(press('Shift+Insert'))),
      browserTest('middle', pasting({ action: 'click', element: 'input', button: 'middle' })),
    ],
    { app: { url: (await serve({ '/': '<input>' })).url } },
    { args: ['--concurrency', '1'] },
  );
  expect(Object.values(results).map(({ verdict, message }) => message ?? verdict)).toEqual(Array(5).fill('passed'));
  expect(['key', 'insert', 'middle'].map((key) => results[key].subject.captured.pasted)).toEqual(['', '', '']);
});
