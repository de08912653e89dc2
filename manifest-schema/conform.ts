import type { ErrorObject } from 'ajv';
import type { Registry } from '../kinds/definition.ts';
import { type Fields, typeOf } from '../runner/values/values.ts';
import type { Finding } from './problems.ts';
import { childShape, resolveScalars, type Shape, shapeFor } from './source/raw-scalar.ts';
import { chooseFrom, didYouMean, nearest } from './suggest.ts';
import type { PathSegments } from './types.ts';

/** An ajv validator. It is declared here because the package does not ship ajv's types. */
export type Validator = ((value: unknown) => boolean) & { errors?: unknown[] | null };

export interface Format {
  validate: Validator;
  /** The schema of the whole file. */
  root(): Shape;
  /** For a part of a file: a reference to one of the root's definitions. */
  shape?: Shape;
  /** The whole value in messages: `a test`. */
  name: string;
}

const partNames = {
  manifest: 'a manifest',
  test: 'a test',
  step: 'a step',
  browserStep: 'a step',
  use: 'a step that uses a routine',
  cases: '"cases"',
};
export type ManifestPartName = keyof typeof partNames;
/** The definitions of a manifest's schema that have validators of their own. */
export const manifestParts = Object.keys(partNames).slice(1) as ManifestPartName[];

export function formatOf(part: ManifestPartName, { validators, schemas }: Registry): Format {
  const shape = part === 'manifest' ? undefined : { $ref: `#/definitions/${part}` };
  return { validate: validators[part], shape, root: () => schemas().manifest, name: partNames[part] };
}

const none: Finding[] = [];

/** Converts raw scalars to the types that the format wants, and lists every schema violation in plain words. */
export function conform(raw: unknown, format: Format, hasRawScalars = false): { value: unknown; findings: Finding[] } {
  const { validate } = format;
  if (!hasRawScalars && validate(raw)) return { value: raw, findings: none };
  const root = format.root();
  const value = resolveScalars(raw, format.shape ?? root, root);
  if (validate(value)) return { value, findings: none };
  const findings = (validate.errors ?? []).flatMap((error) => explain(error as ErrorObject, value, format));
  // ajv reports a missing field twice when every variant requires it.
  return {
    value,
    findings: [...new Map(findings.map((found) => [`${found.segments} ${found.message}`, found])).values()],
  };
}

function explain(error: ErrorObject, document: unknown, format: Format): Finding | [] {
  const root = format.root();
  const segments: (string | number)[] = [];
  let value = document;
  let declared: Shape | undefined = format.shape ?? root;
  let parent: Shape | undefined;
  for (const part of error.instancePath.split('/').slice(1)) {
    const key = Array.isArray(value) ? Number(part) : part.replaceAll('~1', '/').replaceAll('~0', '~');
    parent = shapeFor(value, declared, root);
    declared = childShape(parent, key);
    value = (value as Fields)[key];
    segments.push(key);
  }
  const shape = shapeFor(value, declared, root);
  const known = Object.keys(shape?.properties ?? {});
  const name = nameOf(segments) ?? format.name;
  const { params } = error;
  const fields = value as Fields;

  switch (error.keyword) {
    case 'additionalProperties': {
      const key: string = params.additionalProperty;
      if (segments.at(-2) === 'assertions' && /\S \S/.test(key))
        return { segments, message: 'YAML reads ": " as a key and a value; put this whole assertion in quotes' };
      const spec = shape?.properties?.spec && shapeFor(fields.spec, shape.properties.spec, root);
      let hint = didYouMean(key, known);
      if (spec?.properties && Object.hasOwn(spec.properties, key))
        hint = '; it belongs under "spec": indent it further';
      else if (!hint && parent?.properties && Object.hasOwn(parent.properties, key))
        hint = `; it belongs beside ${name}, not under it`;
      return {
        segments: [...segments, key],
        ...{ atKey: true, code: 'unknown-field', field: key },
        message: `unknown key "${key}"${hint || chooseFrom(key, known)}`,
      };
    }
    case 'required': {
      const missing: string = params.missingProperty;
      if (segments.at(-2) === 'assertions' && Object.keys(fields).some((key) => /\S \S/.test(key))) return [];
      const typo = Object.keys(fields).find((key) => !known.includes(key) && nearest(key, [missing]).length > 0);
      const details = { atKey: true, code: 'missing-field', field: missing } as const;
      if (!typo) return { segments, ...details, message: `${name} needs "${missing}"` };
      // A mistyped key is reported once: as unknown if the variant is known, and otherwise as the missing discriminator.
      if (shape && nearest(typo, known)[0] === missing) return [];
      return {
        segments: [...segments, typo],
        ...details,
        message: `${name} needs "${missing}"; did you mean that by "${typo}"?`,
      };
    }
    case 'discriminator': {
      const tag: string = params.tag;
      if (fields[tag] === undefined) return [];
      const { $ref } = declared?.else ?? declared ?? {};
      const choice = $ref ? root.definitions?.[$ref.split('/').pop() ?? ''] : declared;
      const tags = choice?.oneOf?.map((variant) => String(variant.properties?.[tag]?.const)) ?? [];
      return {
        segments: [...segments, tag],
        ...{ code: 'unknown-value', field: tag },
        message: `unknown ${tag} "${fields[tag]}"${chooseFrom(String(fields[tag]), tags)}`,
      };
    }
    case 'enum':
      return {
        segments,
        ...{ code: 'unknown-value', field: String(segments.at(-1)) },
        message: `unknown ${segments.at(-1)} "${value}"${chooseFrom(String(value), params.allowedValues)}`,
      };
    case 'type':
      return { segments, message: wrongType(name, [params.type].flat(), value) };
    case 'propertyNames':
      return {
        segments: [...segments, params.propertyName],
        atKey: true,
        message: `"${params.propertyName}" is not a valid name in ${name}`,
      };
    case 'pattern':
      return error.propertyName === undefined
        ? { segments, message: `${name} ${patternRules[String(segments.at(-1))] ?? 'is not valid'}` }
        : [];
    // What the chosen branch has against the value is reported by itself.
    case 'if':
      return [];
    case 'const':
      return { segments, message: `${name} must be ${params.allowedValue}` };
    case 'minLength':
    case 'minItems':
      return { segments, message: `${name} must not be empty` };
    default:
      return { segments, message: `${name} ${error.message}` };
  }
}

const patternRules: Record<string, string> = {
  key: 'may hold only letters, digits and . _ - / :',
  as: 'may hold only letters, digits, _ and -, and not start with a digit',
  method: 'must be one word, such as GET or POST',
  count: 'must be a whole number',
};

function nameOf(segments: PathSegments): string | undefined {
  const last = segments.at(-1);
  if (last === undefined) return undefined;
  return typeof last === 'number'
    ? `item ${last + 1}${segments.length > 1 ? ` of "${segments.at(-2)}"` : ''}`
    : `"${last}"`;
}

const typeWords: Record<string, string> = {
  string: 'text',
  array: 'a list',
  object: 'a map of keys and values',
  boolean: 'true or false',
  integer: 'a whole number',
  number: 'a number',
};

function wrongType(name: string, wanted: string[], value: unknown): string {
  const expectation = `${name} must be ${wanted.map((type) => typeWords[type] ?? type).join(' or ')}`;
  if (value === undefined) return expectation;
  if (value !== null) return `${expectation}, not ${typeWords[typeOf(value)]}`;
  return wanted.includes('string')
    ? `${expectation}, but has no value; quote a value that starts with #, as in "#id"`
    : `${expectation}, but has no value; check the indentation of what follows`;
}
