/** How a step names an element. */
import { Flag, Name, ObjectOf, Optional, Ref, type Static, Whole } from '../../manifest-schema/formats/parts.ts';
import type { Findings } from '../../manifest-schema/problems.ts';

const query = ObjectOf({
  role: Optional(Name('An ARIA role, such as button.')),
  name: Optional(Name('The accessible name; goes with role.')),
  testId: Optional(Name('The data-testid attribute.')),
  text: Optional(Name('Text that the element shows.')),
  label: Optional(Name("A field's label.")),
  placeholder: Optional(Name("A field's placeholder.")),
  css: Optional(Name('A CSS selector.')),
  exact: Optional(Flag('Match the whole name or text.')),
  nth: Optional(Whole({ minimum: 0, description: 'Which of several matches, from 0.' })),
});

export interface ElementQuery extends Static<typeof query> {
  within?: Element;
}
export type Element = string | ElementQuery;

export const element = Ref<Element>('element');

export const elementSchema = {
  ...ObjectOf({ ...query.properties, within: Optional(element) }),
  type: ['string', 'object'],
  minLength: 1,
  description: 'A selector, or one of role, testId, text, label, placeholder and css.',
};

export const waysToFind = ['role', 'testId', 'text', 'label', 'placeholder', 'css'];

export function checkElement(element: Element | undefined, findings: Findings): void {
  if (!element || typeof element === 'string') return;
  findings.exactlyOne(element, waysToFind);
  if (element.name !== undefined && element.role === undefined)
    findings.report(['name'], '"name" goes only with "role"', { atKey: true });
  checkElement(element.within, findings.at('within'));
}
