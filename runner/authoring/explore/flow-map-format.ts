import type { Element } from '../../../kinds/browser/element-format.ts';
import { browserSchemas, browserStepRef } from '../../../kinds/browser/steps.ts';
import {
  Choice,
  Constant,
  Flag,
  ListOf,
  ObjectOf,
  Optional,
  Quoted,
  Ref,
  type Static,
  Whole,
} from '../../../manifest-schema/formats/parts.ts';

const path = Quoted("Relative to the target's URL.");

const control = ObjectOf({
  role: Optional(Quoted('Absent for an element that only a script makes interactive.')),
  name: Quoted('The accessible name.'),
  type: Optional(Quoted("An input's type.")),
  element: Optional(Ref<Element>('element')),
});
export type Control = Static<typeof control>;
const controls = { inputs: ListOf(Ref<Control>('control')), buttons: ListOf(Ref<Control>('control')) };

const link = ObjectOf({
  name: Optional(Quoted("The accessible name. A link in a table's row has none here, as it is data.")),
  path: Optional(path),
  skipped: Optional(Choice(['destructive', 'outside', 'download', 'secret'], 'Why it was not followed.')),
});
export type Link = Static<typeof link>;

const form = ObjectOf({ name: Optional(Quoted()), method: Quoted(), action: Optional(path), ...controls });

const view = ObjectOf({
  clicks: ListOf(Ref<Control>('control'), 'What to click, in order.'),
  shows: ListOf(Ref<Element>('element'), 'Some of what appears.'),
});

const page = ObjectOf({
  path,
  status: Optional(Whole()),
  problem: Optional(Quoted('Why it has no tests.')),
  record: Optional(Flag("It was reached from a table's row. Its title and heading are data, and are left out.")),
  gate: Optional(
    ListOf(browserStepRef, 'The steps of a note that get past its gate. The rest describes what is behind.'),
  ),
  shows: Optional(ListOf(Ref<Element>('element'), 'Some of what is behind the gate.')),
  title: Optional(Quoted()),
  heading: Optional(Quoted()),
  screenshot: Optional(Quoted('Relative to this file.')),
  links: ListOf(link),
  forms: ListOf(form),
  views: Optional(ListOf(view, 'Its menus, tabs and dialogs.')),
  ...controls,
});
export type MappedPage = Static<typeof page>;

export const flowMapSchema = ObjectOf(
  {
    format: Constant('verdict-flow-map'),
    version: Constant(1),
    target: Quoted(),
    stoppedBy: ListOf(Choice(['max-pages', 'max-actions']), 'The limits that left something unexplored.'),
    pages: ListOf(page, 'In the order of the visits.'),
  },
  { title: 'Verdict flow map', definitions: { control, ...browserSchemas } },
);
export type FlowMap = Static<typeof flowMapSchema>;
