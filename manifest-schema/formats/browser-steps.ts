import Type, { type Static, type TProperties } from 'typebox';
import { Choice, Fields, Flag, Milliseconds, Name, Optional, Ref, Tag, Text, Variants } from './parts.ts';

export interface ElementQuery {
  role?: string;
  name?: string;
  testId?: string;
  text?: string;
  label?: string;
  placeholder?: string;
  css?: string;
  exact?: boolean;
  nth?: number;
  within?: Element;
}
export type Element = string | ElementQuery;

const element = Ref<Element>('element');

export const elementSchema = {
  ...Fields({
    role: Optional(Name('An ARIA role, such as button.')),
    name: Optional(Name('The accessible name; goes with role.')),
    testId: Optional(Name('The data-testid attribute.')),
    text: Optional(Name('Text that the element shows.')),
    label: Optional(Name("A field's label.")),
    placeholder: Optional(Name("A field's placeholder.")),
    css: Optional(Name('A CSS selector.')),
    exact: Optional(Flag('Match the whole name or text.')),
    nth: Optional(Type.Integer({ minimum: 0, description: 'Which of several matches, from 0.' })),
    within: Optional(element),
  }),
  type: ['string', 'object'],
  minLength: 1,
  description: 'A selector, or one of role, testId, text, label, placeholder and css.',
};

const step = <const A extends string, P extends TProperties>(action: A, fields: P) =>
  Fields({
    action: Tag(action),
    ...fields,
    timeoutMs: Optional(Milliseconds('How long this step may take: 5000, or 30000 for open.')),
    optional: Optional(Flag('A miss is recorded and the test goes on.')),
    frame: Optional(Name('A selector of the iframe that holds the element.')),
  });

const click = { element, dialog: Optional(Choice(['accept', 'dismiss'], 'The answer to a native dialog.')) };
const pattern = Optional(Name('A JavaScript pattern.'));
const textCheck = {
  text: Optional(Text('Visible text; case and runs of whitespace are ignored.')),
  pattern,
  element: Optional(element),
  exact: Optional(Flag("Compare with the element's whole text.")),
};
const read = { element, as: Name('The name under captured.', { pattern: '^[A-Za-z_][\\w-]*$' }) };

export const browserStepSchema = Variants('action', [
  step('open', {
    target: Optional(Name("Another target than the test's.")),
    path: Optional(Text("Appended to the target's URL.")),
    url: Optional(Name('An absolute URL on the origin of a target.')),
    waitUntil: Optional(Choice(['load', 'domcontentloaded', 'networkidle'])),
    ready: Optional(element),
    status: Optional(Type.Integer({ minimum: 100, maximum: 599, description: 'The status to expect.' })),
  }),
  step('click', click),
  step('doubleClick', click),
  step('hover', { element }),
  step('fill', { element, value: Text() }),
  step('select', { element, value: Text("An option's value or label.") }),
  step('check', { element, checked: Optional(Flag()) }),
  step('press', { key: Name('A key, such as Enter or Control+A.'), element: Optional(element) }),
  step('reload', {}),
  step('waitFor', {
    element,
    state: Optional(Choice(['visible', 'hidden', 'attached', 'detached', 'enabled', 'disabled'])),
  }),
  step('waitForText', textCheck),
  step('expectText', textCheck),
  step('expectValue', { element, value: Optional(Text()), checked: Optional(Flag()) }),
  step('expectCount', {
    element,
    // Text here is a placeholder, or the digits that one gave.
    count: Type.Unsafe<number | string>({ type: ['integer', 'string'], minimum: 0, pattern: '^(\\d+|\\$\\{.+\\})$' }),
  }),
  step('expectVisible', { element }),
  step('expectHidden', { element }),
  step('expectUrl', { contains: Optional(Name()), pattern }),
  step('readText', read),
  step('readCount', read),
  step('screenshot', { name: Name(), element: Optional(element), fullPage: Optional(Flag()) }),
  step('sleep', { ms: Milliseconds('How long to pause.', { minimum: 0, maximum: 10_000 }) }),
]);

export type BrowserStep = Static<typeof browserStepSchema>;
export const browserStep = Ref<BrowserStep>('browserStep');
export const browserDefinitions = { element: elementSchema, browserStep: browserStepSchema };
