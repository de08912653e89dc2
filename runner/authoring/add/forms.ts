import type { KindDefinition, KindForm, Registry } from '../../../kinds/definition.ts';
import { flow } from '../../../manifest-schema/expand/plain-test.ts';

export type Form = KindForm & Pick<KindDefinition, 'name' | 'subject' | 'targetTypes' | 'defaultTarget'>;

const flowSteps = {
  label: 'Steps',
  syntax: 'yaml',
  hint: '- kind: http\n  spec: { target: api, path: /orders }\n  capture: { id: "body[0].id" }',
} as const;

/** The usual fields of each kind of test, those with the commonest targets first. A kind with no form offers all of its own. */
export function formsOf({ kinds, targetTypes }: Registry): Form[] {
  const rank = (kind: KindDefinition) => [...targetTypes.keys()].indexOf(kind.targetTypes[0] ?? '');
  const forms = [...kinds.values()]
    .sort((a, b) => rank(a) - rank(b))
    .map(({ name, subject, targetTypes, defaultTarget, spec, authoring }): Form => {
      const plain = Object.entries(spec.properties ?? {}).map(([field, schema]) => [
        field,
        { label: field, syntax: [Object(schema).type].flat().includes('string') ? undefined : 'yaml' },
      ]);
      const { fields, assertion } = authoring?.form ?? { fields: Object.fromEntries(plain) };
      return {
        name,
        subject,
        targetTypes,
        defaultTarget,
        assertion,
        fields: { target: { label: 'Target' }, ...fields },
      };
    });
  return [...forms, { name: flow.name, subject: flow.subject, targetTypes: [], fields: { steps: flowSteps } }];
}
