import { type Fields, isObject, mapChildren } from '../../runner/values/values.ts';

/** The names under which the protocols take a reply's limit. */
export const limitFields = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];

/** A request with a target's `body` laid over it. `null` removes a field that the request would have had. */
export function withBody(request: Fields, body: Fields = {}): Fields {
  // Providers refuse a request that names its limit twice.
  const hasLimit = limitFields.some((name) => name in body);
  const kept = Object.entries(request).filter(([name]) => !(hasLimit && limitFields.includes(name)));
  return Object.fromEntries(
    Object.entries({ ...Object.fromEntries(kept), ...body }).filter(
      ([name, value]) => value !== null || !(name in request),
    ),
  );
}

/** A schema may describe a field named `password`, and its words, such as "string", are no secrets. */
export const withoutSchemas = (value: unknown): unknown =>
  isObject(value) && value.type === 'object' && isObject(value.properties) ? {} : mapChildren(value, withoutSchemas);
