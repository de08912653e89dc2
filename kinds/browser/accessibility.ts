/** The step that checks a page with axe-core. */
import { Choice, ListOf, Name, Optional } from '../../manifest-schema/formats/parts.ts';
import { element } from './element-format.ts';
import { defineStep } from './step-definition.ts';

const impacts = ['minor', 'moderate', 'serious', 'critical'] as const;

export const expectAccessible = defineStep({
  action: 'expectAccessible',
  fields: {
    element: Optional(element),
    impact: Optional(Choice(impacts, 'The least impact that fails. Default: serious.')),
    ignore: Optional(ListOf(Name(), "axe-core's rules to leave out, such as color-contrast, or CSS selectors.")),
  },
  role: 'assertion',
  async perform({ element, impact = 'serious', ignore = [] }, timer) {
    const { untilAccessible } = await import('./axe.ts');
    await untilAccessible({ element, failing: impacts.slice(impacts.indexOf(impact)), ignore }, timer);
  },
});
