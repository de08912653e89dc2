/** Finds the list operation that returns a parameter's value, and makes a fixture of it. */
import type { WrittenFixture } from '../../../manifest-schema/formats/manifest.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { isSensitiveName } from '../../../manifest-schema/secret-names.ts';
import type { AnySpec } from '../../../manifest-schema/types.ts';
import { groupBy } from '../../values/grouping.ts';
import { type Fields, fieldsOf, listOf } from '../../values/values.ts';
import { type ApiDocument, type Operation, unlessOutside } from './document.ts';
import type { GivenValues } from './parameters.ts';
import { successOf } from './responses.ts';

interface List {
  operation: Operation;
  steps: string[];
  /** What its path calls an item. */
  collection: string;
  /** The path of its first item. */
  first: string;
  item: Fields;
}

/** A list's request, if it can be sent as it is and changes nothing. */
type SpecOf = (operation: Operation) => AnySpec | undefined;

const isVariable = (step: string) => step.includes('{');
const stepsOf = (path: string) => path.replace(/#.*/s, '').split('/').filter(Boolean);
/** The same for paths that differ only in the names of their parameters. */
const shapeOf = (steps: string[]) => steps.map((step) => step.replace(/\{[^{}]*\}/g, '{}')).join('/');
const plain = (name: string) => name.toLowerCase().replace(/[^a-z0-9]/g, '');
const singular = (word: string) =>
  plain(word)
    .replace(/ies$/, 'y')
    .replace(/(?<=ch|sh|x|ss|us)es$|s$/, '');
/** `/pets/search` lists what `/pets` would. */
const withoutEnding = (steps: string[]) =>
  /^(search|list|all|json)$/.test(steps.at(-1) ?? '') ? steps.slice(0, -1) : steps;
const collectionOf = (steps: string[]) => singular(shapeOf(withoutEnding(steps).slice(-1)).replace(/\.json$/, ''));

/** What lists call the field that a parameter's last word stands for. */
const synonyms: Record<string, string[]> = {
  index: ['number'],
  number: ['index'],
  username: ['login'],
  uuid: ['id'],
  ref: ['sha'],
  sha: ['id'],
};
const usualWrapper = /^(data|items|results?|values?|content|records|entries|resources|list|_embedded)$/i;
const namingFields = ['slug', 'username', 'login', 'name', 'key', 'id'];

export class Lists {
  readonly fixtures: Record<string, WrittenFixture> = {};
  readonly #gets: Map<string, Operation[]>;
  /** Those with the shortest paths first. */
  readonly #lists: List[];
  readonly #properties = new Map<Fields, Map<string, Fields>>();
  /** Undefined also while one is being worked out, so that no list comes to need itself. */
  readonly #specs = new Map<Operation, AnySpec | undefined>();

  constructor(
    readonly document: ApiDocument,
    operations: Operation[],
    readonly target: string,
    readonly given: GivenValues,
    readonly specOf: SpecOf,
  ) {
    const gets = operations.filter(({ method }) => method === 'GET').sort((a, b) => (a.path < b.path ? -1 : 1));
    const lists = gets.flatMap((operation) => this.#readable(() => this.#listOf(operation)) ?? []);
    this.#gets = groupBy(gets, ({ path }) => shapeOf(stepsOf(path)));
    this.#lists = lists.sort((a, b) => a.steps.length - b.steps.length);
  }

  /** A placeholder for a parameter of an operation, if a list has its value. `isStrict` wants the same type too. */
  valueFor(operation: Operation, parameter: Fields, isStrict: boolean): string | undefined {
    const name = String(parameter.name);
    if (isSensitiveName(name)) return undefined;
    const steps = stepsOf(operation.path);
    const at = steps.findIndex((step) => step.startsWith(`{${name}}`));
    // `?petId=` is what `/pets/{petId}` takes.
    const before =
      parameter.in === 'path' ? at >= 0 && steps.slice(0, at) : /^(.+?)(?:[_-]id|Id|ID)$/.exec(name)?.slice(1);
    if (!before) return undefined;
    const collection = collectionOf(before);
    const isTopLevel = (list: List) => !list.steps.some(isVariable);
    for (const list of parameter.in === 'path'
      ? this.#candidates(before)
      : this.#named(collection).filter(isTopLevel)) {
      const field = this.#readable(() => this.#fieldFor(parameter, list, collection, isStrict));
      const spec = field === undefined ? undefined : this.#spec(list.operation);
      if (spec) return this.#placeholder(list, field as string, spec);
    }
    return undefined;
  }

  /** The lists that may have the item that follows these steps, the likeliest first. */
  #candidates(before: string[]): List[] {
    const collection = collectionOf(before);
    const parent = shapeOf(before.slice(0, -1));
    const isOwn = ({ steps }: List) => shapeOf(withoutEnding(steps).slice(0, -1)) === parent;
    // Elsewhere, only a list of the very thing that the item's GET returns, under a related path.
    const [get] = this.#gets.get(shapeOf([...before, '{}'])) ?? [];
    const schema = get && this.#readable(() => successOf(this.document, get).schema);
    const item = schema && this.#readable(() => this.document.follow(schema));
    const isRelated = (list: List) => collection.startsWith(list.collection || '/') || shapeOf(list.steps) === parent;
    const others = this.#lists.filter((list) => list.item === item && isRelated(list));
    const owner = before.slice(0, before.findLastIndex(isVariable) + 1);
    const hasSameOwner = ({ steps }: List) =>
      steps.length >= owner.length &&
      owner.every((step, index) => this.#givenFor(step) === this.#givenFor(steps[index]));
    const found = [...this.#named(collection).filter(isOwn), ...others].filter(hasSameOwner);
    // In `/packages/{type}/{name}`, one item gives both.
    const last = before.at(-1) ?? '';
    return isVariable(last) && !this.#givenFor(last) ? [...found, ...this.#candidates(before.slice(0, -1))] : found;
  }

  #named = (collection: string) => this.#lists.filter((list) => list.collection === collection);

  #givenFor = (step = '') => (isVariable(step) ? this.given.get(step.slice(1, -1)) : step);

  #listOf(operation: Operation): List | undefined {
    const steps = stepsOf(operation.path);
    const body = this.document.follow(successOf(this.document, operation).schema);
    const collection = collectionOf(steps);
    const [path, list] = this.#listIn(body, 'body', collection) ?? [];
    return list && { operation, steps, collection, first: `${path}[0]`, item: this.document.follow(list.items) };
  }

  /** The path and the schema of a list, which may be wrapped once or twice. */
  #listIn(schema: Fields, path: string, collection: string, depth = 2): [string, Fields] | undefined {
    if (schema.items) return [path, schema];
    if (depth === 0) return undefined;
    const fields = [...this.#propertiesOf(schema)].filter(([name]) => isName(name));
    const isOwn = (name: string) => singular(name).endsWith(collection) || collection.endsWith(singular(name) || '/');
    const wrappers = [...fields.filter(([name]) => isOwn(name)), ...fields.filter(([name]) => usualWrapper.test(name))];
    return wrappers.map(([name, field]) => this.#listIn(field, `${path}.${name}`, collection, depth - 1)).find(Boolean);
  }

  /** The field of a list's items that a parameter takes. It is empty if it takes the whole item. */
  #fieldFor(parameter: Fields, { item }: List, collection: string, isStrict: boolean): string | undefined {
    const { type: wantedType } = this.document.follow(parameter.schema ?? parameter);
    const fits = (type: unknown) => !isStrict || [type].flat().includes(wantedType);
    if (item.type === 'string' || item.type === 'integer') return collection && fits(item.type) ? '' : undefined;
    const name = plain(String(parameter.name));
    const words = String(parameter.name).split(/[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])/);
    const last = plain(words.at(-1) ?? '');
    const isNumber = /^(integer|number)$/.test(String(wantedType));
    const wanted = [
      name,
      ...(name.startsWith(collection) ? [name.slice(collection.length)] : []),
      ...(/^(id|uuid|name|slug|key|number)$/.test(last) ? [last] : []),
      ...(/^(id|name)$/.test(name) ? [collection + name] : []),
      ...(Object.hasOwn(synonyms, last) ? (synonyms[last] as string[]) : []),
      // `/branches/{branch}` does not say by what.
      ...(name === collection ? (isNumber ? ['id'] : [`${name}name`, ...namingFields]) : []),
    ];
    const fields = [...this.#propertiesOf(item)].filter(
      ([field, { type, properties, items }]) =>
        isName(field) &&
        fits(type) &&
        !isSensitiveName(field) &&
        !properties &&
        !items &&
        !/boolean|object/.test(String(type)),
    );
    return wanted.map((one) => fields.find(([field]) => plain(field) === one)?.[0]).find(Boolean);
  }

  /** Of several possible shapes, only what all of them have. */
  #propertiesOf(schema: Fields): Map<string, Fields> {
    const known = this.#properties.get(schema);
    if (known) return known;
    const properties = new Map<string, Fields>();
    this.#properties.set(schema, properties);
    const { document } = this;
    const ofParts = (parts: unknown) => listOf(parts).map((part) => this.#propertiesOf(document.follow(part)));
    const [first = [], ...others] = ofParts(schema.oneOf ?? schema.anyOf);
    const common = [...first].filter(([name]) => others.every((other) => other.has(name)));
    for (const [name, field] of [...common, ...ofParts(schema.allOf).flatMap((part) => [...part])])
      properties.set(name, field);
    for (const [name, field] of Object.entries(fieldsOf(schema.properties)))
      properties.set(name, document.follow(field));
    return properties;
  }

  #spec(operation: Operation): AnySpec | undefined {
    if (!this.#specs.has(operation)) this.#specs.set(operation, undefined).set(operation, this.specOf(operation));
    return this.#specs.get(operation);
  }

  /** A fixture has one capture, and a name that says which, so that an edited test still finds it later. */
  #placeholder({ operation, steps, first }: List, field: string, spec: AnySpec): string {
    const key = field || 'item';
    const words = [this.target, ...steps.filter((step) => !isVariable(step)), key].join('-').replace(/[^\w-]+/g, '-');
    const name = `${words.replace(/^(?![A-Za-z_])/, '_')}-${sha256(operation.path).slice(0, 4)}`;
    this.fixtures[name] = {
      skipIfEmpty: true,
      steps: [{ kind: 'http', spec, capture: { [key]: field ? `${first}.${field}` : first } }],
    };
    return `\${fixture.${name}.${key}}`;
  }

  #readable<T>(work: () => T): T | undefined {
    return unlessOutside<T | undefined>(work, () => undefined);
  }
}

const isName = (name: string) => /^[A-Za-z_][\w-]*$/.test(name);
