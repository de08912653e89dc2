/** The steps as rows of a form. Their fields follow from their definitions. */

import type { FormRows, RowField } from '../definition.ts';
import { elementSchema, waysToFind } from './element-format.ts';
import { allSteps } from './steps.ts';

interface FieldSchema {
  $ref?: string;
  type?: string | string[];
  enum?: string[];
  minLength?: number;
  description?: string;
}

function plainField(name: string, { type = [], enum: choices, description }: FieldSchema): RowField {
  if (choices) return { name, description, options: choices };
  if (type === 'boolean') return { name, description, options: ['true', 'false'], syntax: 'json or text' };
  if (type === 'array') return { name, description, syntax: 'words' };
  return { name, description, syntax: type.includes('integer') ? 'json or text' : undefined };
}

/** An element inside another is left to YAML. */
function elementFields(name: string, isUsual: boolean): RowField[] {
  const parts = elementSchema.properties as Record<string, FieldSchema>;
  const oneOf = Object.fromEntries(waysToFind.map((way) => [way, parts[way]?.description ?? way]));
  const details = Object.entries(parts)
    .filter(([part, { $ref }]) => !$ref && !waysToFind.includes(part))
    .map(([part, schema]) => ({
      ...plainField(`${name}.${part}`, schema),
      ...(part === 'name' && { isUsual, goesWith: `${name}.role` }),
    }));
  return [{ name, isUsual, oneOf }, ...details];
}

function fieldsOf({ schema, fields, usage }: (typeof allSteps)[number]): RowField[] {
  const { properties, required } = schema as { properties: object; required: string[] };
  // Some steps need one of several fields, and so require none. Their usage names the likeliest, or it comes first.
  const likeliest: string[] =
    usage?.match(/\w+(?=[,}])/g) ?? (required.length > 1 ? [] : Object.keys(fields).slice(0, 1));
  return Object.entries(properties as Record<string, FieldSchema>).flatMap(([name, field]) => {
    if (name === 'action') return [];
    const isUsual = required.includes(name) || likeliest.includes(name);
    if (field.$ref) return elementFields(name, isUsual);
    const plain = plainField(name, field);
    return { ...plain, isUsual, mayBeEmpty: required.includes(name) && !plain.syntax && !field.minLength };
  });
}

export const stepRows = (): FormRows => ({
  noun: 'step',
  variants: { tag: 'action', fields: Object.fromEntries(allSteps.map((step) => [step.action, fieldsOf(step)])) },
  first: ['open', 'expectText'],
});
