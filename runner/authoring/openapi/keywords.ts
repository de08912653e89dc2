import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { plainKeywords } from '../../../manifest-schema/plain-schemas.ts';
import { stringifyJson } from '../../values/json.ts';
import type { Fields } from '../../values/values.ts';
import { translatePattern } from './patterns.ts';

const bounds = { exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' };

/**
 * Converts the keywords that hold no subschema to JSON Schema 2020-12. Annotations are dropped, and `skip` is called
 * for each keyword whose value cannot be used.
 */
export function valueKeywords(schema: Fields, skip: (keyword: string) => void): Fields {
  const written = { ...schema };
  for (const [flag, bound] of Object.entries(bounds)) {
    if (written[flag] === true) [written[flag], written[bound]] = [written[bound], undefined];
    else if (written[flag] === false) written[flag] = undefined;
  }
  if (Array.isArray(written.type)) written.type = [...new Set(written.type.map((name) => name ?? 'null'))];
  if (Array.isArray(written.required)) written.required = [...new Set(written.required.map(String))];
  if (typeof written.required === 'boolean') written.required = undefined;

  if (typeof written.pattern === 'string') written.pattern = translatePattern(written.pattern) ?? null;

  const usable: Fields = {};
  for (const [keyword, value] of Object.entries(written)) {
    const isValid = plainKeywords.get(keyword);
    if (value === undefined || !isValid) continue;
    if (isValid(value) && !credentialIn(stringifyJson(value))) usable[keyword] = value;
    else skip(keyword);
  }
  return usable;
}
