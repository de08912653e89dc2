/** Checks a plug-in's definitions on loading, and throws for the first mistake. */
import type { Plugin, Registry } from '../kinds/definition.ts';
import { flow } from '../manifest-schema/expand/plain-test.ts';
import { compilerFor } from '../manifest-schema/formats/compile.ts';
import type { FieldsSchema } from '../manifest-schema/formats/parts.ts';
import { didYouMean } from '../manifest-schema/suggest.ts';
import { isObject } from '../runner/values/values.ts';

/** The fields to which Verdict gives a meaning of its own. */
const ofEverySpec = ['target', 'requires', 'uses', 'timeoutMs', 'delayMs', 'assertions', 'allowError', 'poll'];
const ofEveryTarget =
  `name type secrets envFile vars concurrency healthCheck readyTimeoutMs setup start teardown headers
  auth tls module lacks values unset secretHeaders writtenHeaders`.split(/\s+/);

/** The fields of each definition. Those with () are functions that Verdict does not await. */
const kindFields = `name spec subject targetTypes defaultTarget timeoutMs load check() repeatable() canPoll allowError()
  filling addresses() headers() files() ownSteps() sharedSchemas opensPages asksModel authoring`.split(/\s+/);
const targetTypeFields =
  'name fields schemes overHttp secretFields concurrency() read probe addresses() sharedSchemas facts() contents'.split(
    ' ',
  );

/** Redaction and `pack` look for secrets in text, and not in numbers. */
export const holdsText = ({ properties = {} }: FieldsSchema, field: string) =>
  ['string', 'array', 'object'].includes(Object(properties[field]).type);

const isNames = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

export function checkPlugin(
  plugin: Plugin | undefined,
  known: Pick<Registry, 'kinds' | 'targetTypes'>,
): asserts plugin {
  const { kinds = [], targetTypes = [] } = plugin ?? {};
  if (!Array.isArray(kinds) || !Array.isArray(targetTypes) || kinds.length + targetTypes.length === 0)
    throw new Error('it must export a list of "kinds", of "targetTypes", or both');
  const typeNames = new Set(known.targetTypes.keys());
  for (const type of targetTypes) {
    const { fields, schemes, secretFields = [] } = type;
    const need = checker('target type', type, targetTypeFields, typeNames);
    need(schemaProblem(fields, 'fields', ofEveryTarget));
    need(!isNames(schemes) && 'needs "schemes", a list of what its URL may start with');
    const isText = isNames(secretFields) && secretFields.every((field) => holdsText(fields, field));
    need(!isText && 'must list under "secretFields" only its own fields of the type string, array or object');
  }
  const kindNames = new Set([...known.kinds.keys(), flow.name]);
  for (const kind of kinds) {
    const { spec, subject, targetTypes, load, sharedSchemas } = kind;
    const need = checker('kind', kind, kindFields, kindNames);
    need(schemaProblem({ ...spec, definitions: sharedSchemas }, 'spec', ofEverySpec));
    need(!isNames(subject) && 'needs "subject", a list of the fields that assertions may read');
    const isKnown = isNames(targetTypes) && targetTypes.length > 0 && targetTypes.every((type) => typeNames.has(type));
    need(!isKnown && `needs "targetTypes", a list of some of ${[...typeNames].join(', ')}`);
    need(typeof load !== 'function' && 'needs "load", a function that gives {open}');
  }
}

/** Checks a definition's name and the names of its fields. Gives a function that throws any further problem with it. */
function checker(what: string, definition: { name: unknown }, fields: string[], taken: Set<string>) {
  const { name } = definition;
  if (typeof name !== 'string' || !/^[A-Za-z][\w-]*$/.test(name))
    throw new Error(`each ${what} needs a "name" of letters, digits, _ and -`);
  if (taken.has(name)) throw new Error(`there is a ${what} "${name}" already`);
  taken.add(name);
  const need = (problem: string | false | undefined) => {
    if (problem) throw new Error(`the ${what} "${name}" ${problem}`);
  };
  const names = fields.map((field) => field.replace('()', ''));
  for (const [field, value] of Object.entries<unknown>(definition)) {
    need(!names.includes(field) && `has an unknown field "${field}"${didYouMean(field, names)}`);
    // A promise is truthy, so an async allowError would allow every error.
    const isSynchronous = value === undefined || Object(value).constructor?.name === 'Function';
    need(fields.includes(`${field}()`) && !isSynchronous && `needs "${field}" to be a function that is not async`);
  }
  return need;
}

function schemaProblem(schema: FieldsSchema & { definitions?: object }, field: string, reserved: string[]) {
  if (!isObject(schema?.properties)) return `needs "${field}", a JSON Schema with "properties"`;
  const taken = reserved.find((name) => Object.hasOwn(schema.properties ?? {}, name));
  if (taken) return `cannot have a field "${taken}", which is Verdict's own`;
  // Only its properties are joined to the common ones, so any other rule would go unchecked.
  const read = ['type', 'properties', 'required', 'additionalProperties', 'definitions', 'title', 'description'];
  const unread = Object.keys(schema).find((keyword) => !read.includes(keyword));
  if (unread)
    return `cannot have "${unread}" at the top of "${field}"; only "properties" and "required" are read there`;
  try {
    compilerFor(schema, {
      meta: false,
      validateSchema: false,
      strictSchema: true,
      keywords: ['sentAsTyped'],
    }).getSchema('file');
  } catch (error) {
    return `has an invalid "${field}": ${(error as Error).message}`;
  }
}
