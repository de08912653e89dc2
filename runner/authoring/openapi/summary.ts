import { type Fields, fieldsOf, listOf } from '../../values/values.ts';
import { headline } from '../safety/text.ts';
import { type ApiDocument, unlessOutside } from './document.ts';

/** A line for each operation: its parameters, and the fields that go in and come out. No example is in it. */
export function describeOperations(document: ApiDocument): string[] {
  const follow = (written: unknown) =>
    unlessOutside<Fields>(
      () => document.follow(written),
      () => ({}),
    );
  const outline = (written: unknown, depth: number): string => {
    const schema = follow(written);
    if (schema.items && depth > 0) return `[${outline(schema.items, depth - 1)}]`;
    const fields = [schema, ...listOf(schema.allOf).map(follow)].flatMap((part) =>
      Object.entries(fieldsOf(part.properties)),
    );
    if (fields.length === 0 || depth === 0) return String(schema.type ?? 'any');
    return `{${fields
      .slice(0, 30)
      .map(([name, field]) => `${name}: ${outline(field, depth - 1)}`)
      .join(', ')}}`;
  };
  const bodyOf = (written: unknown) => {
    const holder = follow(written);
    const schema = holder.schema ?? fieldsOf(Object.values(fieldsOf(holder.content))[0]).schema;
    return schema ? ` ${outline(schema, 3)}` : '';
  };
  return document.operations().map(({ method, path, fields, parameters }) => {
    const inputs = parameters
      .map(follow)
      .map((parameter) => `${parameter.name} in ${parameter.in}${bodyOf(parameter)}`);
    if (fields.requestBody) inputs.push(`body${bodyOf(fields.requestBody)}`);
    const outputs = Object.entries(fieldsOf(fields.responses)).map(
      ([status, response]) => status + (status.startsWith('2') ? bodyOf(response) : ''),
    );
    const facts = [
      headline(fields.summary ?? fields.description),
      inputs.length > 0 && `takes ${inputs.join(', ')}`,
      `answers ${outputs.join(', ')}`,
    ];
    return `- ${method} ${path}: ${facts.filter(Boolean).join('; ')}`;
  });
}
