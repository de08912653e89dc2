/** Validators check a manifest once it is expanded. An editor checks it as it is typed, and so needs a wider schema. */
import { rewrite, type SchemaNode } from './compile.ts';
import { IfField, Ref } from './parts.ts';

interface Shape extends SchemaNode {
  properties: Record<string, SchemaNode>;
  required: string[];
  oneOf: Shape[];
}

const parameter = { type: 'string', pattern: '\\$\\{(case|with)\\.' };
const isList = ({ type }: SchemaNode) => type === 'array';

/** Lets a case's or a routine's value stand for any field that would refuse its placeholder. */
function withParameters(node: SchemaNode): SchemaNode {
  if (node.type === undefined || typeof node.properties !== 'object') return node;
  const fields = Object.entries(node.properties as Shape['properties']).map(([name, field]) => {
    const takesAnyText =
      [field.type ?? 'string'].flat().includes('string') && !(field.pattern ?? field.enum ?? field.$ref);
    const isFixed = 'const' in field || name === 'spec' || (name === 'steps' && isList(field));
    return [name, takesAnyText || isFixed ? field : { description: field.description, if: parameter, else: field }];
  });
  return { ...node, properties: Object.fromEntries(fields) };
}

export function typedManifestSchema(expanded: object): object {
  const { definitions: own, ...file } = rewrite(expanded, (node) => node) as Shape;
  const definitions = rewrite(own as object, withParameters) as Record<string, Shape>;
  // `defaults` may give it.
  for (const shape of [definitions.test, ...(definitions.test?.oneOf ?? [])] as Shape[])
    shape.required = shape.required.filter((name) => name !== 'requirement');
  const orUse = (name: string) => IfField('use', Ref('use'), definitions[name] as object);
  const fieldsOf = (section: string) =>
    ((file.properties[section] as SchemaNode).additionalProperties as Shape).properties;
  const { steps, cleanup } = fieldsOf('fixtures');
  for (const list of [steps, cleanup]) Object.assign(list ?? {}, { items: Ref('step') });
  Object.assign(fieldsOf('routines').steps ?? {}, { items: { anyOf: [Ref('step'), Ref('browserStep')] } });
  const line = { type: 'string', description: 'PATH OP VALUE, such as: status equals 200' };
  return {
    ...file,
    definitions: {
      ...definitions,
      step: orUse('step'),
      browserStep: orUse('browserStep'),
      assertion: { if: line, else: definitions.assertion },
    },
  };
}
