/** Values as a person types them, on a command line or into a form. */

import { isSafeMethod } from '../../../environments/addresses.ts';
import type { Registry } from '../../../kinds/definition.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { RawScalar, resolveScalars } from '../../../manifest-schema/source/raw-scalar.ts';
import { Source } from '../../../manifest-schema/source/source.ts';
import { type Fields, isObject } from '../../values/values.ts';

export const asTest = (fields: Fields, { schemas }: Registry) =>
  resolveScalars(fields, { $ref: '#/definitions/test' }, schemas().manifest) as Fields;

/** The labels that a request needs for its method. */
export const labelsFor = (method?: string) => (method && !isSafeMethod(method) ? ['writes'] : []);

/** YAML or JSON. Lines are not quoted in errors, as they have not been searched for secrets. */
export const valueIn = async (file: string, text: string) => (await new Source(file, text, () => '').parse()).value;

export async function mapIn(file: string, text: string): Promise<Fields> {
  const [only, ...others] = [await valueIn(file, text)].flat();
  if (isObject(only) && !(only instanceof RawScalar) && others.length === 0) return only;
  throw new InvalidInput([{ file, message: 'this must be one map of fields, in YAML or JSON' }]);
}
