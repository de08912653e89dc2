/** The JSON Schemas that users write in `schema` assertions. Loaded only by a manifest that has one. */
import {
  Ajv,
  type AnySchemaObject,
  type CodeKeywordDefinition,
  type ErrorObject,
  type Format,
  type Options,
  type ValidateFunction,
} from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { callRef } from 'ajv/dist/vocabularies/core/ref.js';
import addFormats from 'ajv-formats';
import { fingerprint } from '../runner/values/fingerprint.ts';
import { stringifyJson } from '../runner/values/json.ts';
import { memoized } from '../runner/values/memoized.ts';
import { compareNumbers, ExactNumber, isInteger, isMultiple, type Numeric } from '../runner/values/numbers.ts';
import { equal, type Fields, isObject, mapChildren } from '../runner/values/values.ts';
import { type PatternTest, patternProblem, withPatterns } from './patterns.ts';
import { type Schemas, sharedName } from './shared-schemas.ts';
import { didYouMean } from './suggest.ts';

/** ajv knows only doubles, so it sees a copy that has them, and the keywords that compare look here for the real values. */
const originals = new WeakMap<object, Fields>();

function withDoubles(value: unknown): unknown {
  if (value instanceof ExactNumber) return isInteger(value) ? 1 : 0.5;
  const copy = mapChildren(value, withDoubles);
  if (copy !== value) originals.set(copy as object, value as Fields);
  return copy;
}

type Comparison = [holds: (actual: never, expected: never) => boolean, phrase: string, type?: 'number' | 'array'];
const comparisons: Record<string, Comparison> = {
  const: [equal, 'must be'],
  enum: [(actual, items: unknown[]) => items.some((item) => equal(actual, item)), 'must be one of'],
  minimum: [(a: Numeric, b: Numeric) => compareNumbers(a, b) >= 0, 'must be at least', 'number'],
  maximum: [(a: Numeric, b: Numeric) => compareNumbers(a, b) <= 0, 'must be at most', 'number'],
  exclusiveMinimum: [(a: Numeric, b: Numeric) => compareNumbers(a, b) > 0, 'must be greater than', 'number'],
  exclusiveMaximum: [(a: Numeric, b: Numeric) => compareNumbers(a, b) < 0, 'must be less than', 'number'],
  multipleOf: [isMultiple, 'must be a multiple of', 'number'],
  uniqueItems: [
    (items: unknown[], on: boolean) => !on || new Set(items.map(fingerprint)).size === items.length,
    'must have unique items:',
    'array',
  ],
};

/** ajv-formats checks the calendar, but also takes `+0200`, `+02` and any blank for the `T`. */
const zonedTime = String.raw`\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$`;
const rfc3339 = { time: new RegExp(`^${zonedTime}`, 'i'), 'date-time': new RegExp(`^.{10}T${zonedTime}`, 'i') };
const both = (shape: RegExp, format: Format) => (text: string) =>
  shape.test(text) && (format as { validate(text: string): boolean }).validate(text);

const testDirectly: PatternTest = (source, flags, text) => new RegExp(source, flags).test(text);
let testPattern = testDirectly;
let warnings: string[] = [];
/** Those of the test that is being judged. */
let shared: Schemas | undefined;
const compileShared = memoized(compileSchema);

/** Stands for a shared schema. That is compiled once, when a value first reaches it, however many others name it. */
const callerOf = memoized((name: string) => {
  const call = (...args: Parameters<ValidateFunction>): boolean => {
    const schema = shared?.get(name);
    if (!schema) throw new Error(`there is no schema "${name}" under "schemas"`);
    const validate = compileShared(schema);
    const isValid = validate(...args);
    // ajv adds the caller's own properties to `evaluated`.
    Object.assign(call, { errors: validate.errors, evaluated: structuredClone(validate.evaluated ?? {}) });
    return isValid;
  };
  return call;
});

function addSharedReferences(ajv: Ajv): void {
  const own = ajv.getKeyword('$ref') as CodeKeywordDefinition;
  ajv.removeKeyword('$ref').addKeyword({
    ...own,
    before: 'type',
    code(context) {
      const name = 'schemas' in (context.it.schemaEnv.root.schema as object) ? undefined : sharedName(context.schema);
      if (name === undefined) own.code(context);
      else callRef(context, context.gen.scopeValue('validate', { ref: callerOf(name) }));
    },
  });
}

function createAjv(Dialect: new (options: Options) => Ajv): Ajv {
  const regExp = (source: string) => {
    // Unicode mode, as the standard says; but published schemas often have escapes such as \_ that it refuses.
    const flags = patternProblem(source, 'u') ? new RegExp(source).flags : 'u';
    return { test: (text: string) => testPattern(source, flags, text), toString: () => source };
  };
  const ajv = new Dialect({
    strict: false,
    strictSchema: 'log',
    ownProperties: true,
    logger: { log() {}, error() {}, warn: (warning) => warnings.push(String(warning)) },
    code: { optimize: false, regExp: Object.assign(regExp, { code: 'regExp' }) },
  });
  addFormats(ajv);
  addSharedReferences(ajv);
  for (const [name, shape] of Object.entries(rfc3339)) ajv.addFormat(name, both(shape, addFormats.get(name as 'time')));
  for (const [keyword, [holds, phrase, type]] of Object.entries(comparisons)) {
    const expectedIn = (schema: AnySchemaObject) => (originals.get(schema) ?? schema)[keyword];
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      type,
      errors: false,
      error: { message: ({ parentSchema = {} }) => `${phrase} ${stringifyJson(expectedIn(parentSchema))}` },
      validate(_: unknown, data: unknown, schema: AnySchemaObject = {}, context?: Parameters<ValidateFunction>[1]) {
        const holder = typeof data === 'number' && context && originals.get(context.parentData);
        const actual = holder ? holder[context.parentDataProperty] : (originals.get(data as object) ?? data);
        return holds(actual as never, expectedIn(schema) as never);
      },
    });
  }
  return ajv;
}

const ajvFor = memoized(createAjv);
const compiled = new Map<string, ValidateFunction>();

/** Throws, with the reason, if the schema is invalid. */
export function compileSchema(schema: unknown): ValidateFunction {
  const text = stringifyJson(schema);
  let validate = compiled.get(text);
  if (validate) return validate;
  let plain = withDoubles(schema) as AnySchemaObject;
  const declared = isObject(plain) ? plain.$schema : undefined;
  if (declared !== undefined) {
    if (!/json-schema\.org\/(draft-07|draft\/2020-12)\/schema#?$/.test(String(declared))) {
      throw new Error('$schema must name draft 2020-12 or draft-07');
    }
    const { $schema: _, ...rest } = schema as Fields;
    plain = withDoubles(rest) as AnySchemaObject;
  }
  if (plain.$async) throw new Error('$async is not part of JSON Schema');
  const ajv = ajvFor(String(declared).includes('draft-07') ? Ajv : Ajv2020);
  // An unknown format is ignored, as the standard says.
  for (const [, format = ''] of text.matchAll(/"format":"([^"]*)"/g)) ajv.formats[format] ??= true;
  warnings = [];
  try {
    validate = ajv.compile(plain);
  } finally {
    ajv.removeSchema();
  }
  // Unknown keywords are allowed too, except likely typos, which would silently check nothing.
  for (const warning of warnings) {
    const keyword = /unknown keyword: "(?!x-|example|discriminator)(.*)"/.exec(warning)?.[1];
    const hint = keyword && didYouMean(keyword, Object.keys(ajv.RULES.all));
    if (hint) throw new Error(`unknown keyword "${keyword}"${hint}`);
  }
  if (compiled.size > 10_000) compiled.clear();
  compiled.set(text, validate);
  return validate;
}

/** The first way in which a value breaks a schema, if any. */
export function schemaViolation(
  schema: unknown,
  value: unknown,
  schemas?: Schemas,
): string | undefined | Promise<string | undefined> {
  const validate = compileSchema(schema);
  const parentData = withDoubles([value]) as unknown[];
  const context = { instancePath: '', parentData, parentDataProperty: 0, rootData: parentData, dynamicAnchors: {} };
  return withPatterns((test) => {
    [testPattern, shared] = [test, schemas];
    try {
      return validate(parentData[0], context) ? undefined : describe(validate.errors?.at(-1));
    } finally {
      [testPattern, shared] = [testDirectly, undefined];
    }
  });
}

function describe(error?: ErrorObject): string {
  const extra = error?.params.additionalProperty ?? error?.params.unevaluatedProperty;
  return `${error?.instancePath.replaceAll('~1', '/').replaceAll('~0', '~') || 'the value'} ${error?.message}${extra ? ` ("${extra}")` : ''}`;
}
