import Type, { type Static } from 'typebox';
import { type Element, elementSchema } from './browser-steps.ts';
import { Choice, Fields, Flag, ListOf, Optional, Ref, Tag } from './parts.ts';

const text = (description?: string) => Type.String({ description });
const path = text("Relative to the target's URL.");

const control = Fields({
  role: Optional(text('Absent for an element that only a script makes interactive.')),
  name: text('The accessible name.'),
  type: Optional(text("An input's type.")),
  element: Optional(Ref<Element>('element')),
});
export type Control = Static<typeof control>;
const controls = { inputs: ListOf(Ref<Control>('control')), buttons: ListOf(Ref<Control>('control')) };

const link = Fields({
  name: Optional(text("The accessible name. A link in a table's row has none here, as it is data.")),
  path: Optional(path),
  skipped: Optional(Choice(['destructive', 'outside', 'download', 'secret'], 'Why it was not followed.')),
});
export type Link = Static<typeof link>;

const form = Fields({ name: Optional(text()), method: text(), action: Optional(path), ...controls });

const page = Fields({
  path,
  status: Optional(Type.Integer()),
  problem: Optional(text('Why it has no tests.')),
  record: Optional(Flag("It was reached from a table's row. Its title and heading are data, and are left out.")),
  title: Optional(text()),
  heading: Optional(text()),
  screenshot: Optional(text('Relative to this file.')),
  links: ListOf(link),
  forms: ListOf(form),
  ...controls,
});
export type MappedPage = Static<typeof page>;

export const flowMapSchema = Fields(
  {
    format: Tag('verdict-flow-map'),
    version: Type.Unsafe<1>({ const: 1 }),
    target: text(),
    stoppedBy: ListOf(Choice(['max-pages', 'max-actions']), 'The limits that left something unexplored.'),
    pages: ListOf(page, 'In the order of the visits.'),
  },
  { title: 'Verdict flow map', definitions: { control, element: elementSchema } },
);
export type FlowMap = Static<typeof flowMapSchema>;
