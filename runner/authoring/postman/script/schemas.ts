/** The claims that only a schema can make. */
import { isObject } from '../../../values/values.ts';
import { refuse } from '../../convert/refusal.ts';
import { all, atom, atomsOf, type Claim, every } from './claims.ts';
import { dataOf, Read } from './values.ts';

export function fitsSchema(subject: unknown, given: unknown): Claim {
  const data = dataOf(given);
  if (!(subject instanceof Read) || !isObject(data)) refuse('a check of a computed value');
  const { $schema: _, ...schema } = data;
  // These mean something else, or nothing, inside a schema of draft 2020-12.
  const standsAlone = /"(\$ref|\$id|dependencies|additionalItems)":|"items":\[/.test(JSON.stringify(schema));
  const value = standsAlone ? { $schema: 'http://json-schema.org/draft-07/schema#', ...schema } : schema;
  return atom(subject, standsAlone ? undefined : schema, { op: 'schema', value });
}

/** It asks more than a `Set`, which tells equal objects apart. */
export function hasNoRepeats(list: Read): Claim {
  const differ = (read: Read) =>
    atomsOf(atom(read, { type: 'array', uniqueItems: true })).map((one) => ({ ...one, isStricter: true }));
  return all(isInEach(list), ...differ(list));
}

/** Where `map` gives undefined for an item that lacks the field, a path leaves the item out. */
export const isInEach = ({ root, keys, how, list }: Read): Claim =>
  !how.mapped || every(list, atom(new Read(root, keys), {}));

/** JavaScript also takes the remainder of what it can make a number of. */
export const isMultiple = (read: Read, multipleOf: number, isDeep: boolean) => {
  // The remainder of a negative number is -0, which is not deeply equal to 0.
  const wider = isDeep ? { multipleOf, minimum: 0 } : { multipleOf };
  return atom(read, { type: 'integer', ...wider }, undefined, { wider });
};
