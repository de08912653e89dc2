import { unescape as percentDecode } from 'node:querystring';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { PathSegments } from '../../../manifest-schema/types.ts';
import { type Fields, fieldsOf, isObject, listOf } from '../../values/values.ts';
import { type Bundle, bundle, filesKey } from './files.ts';

export interface Operation {
  method: string;
  path: string;
  fields: Fields;
  /** The path's parameters, then the operation's, with `$ref`s unresolved. */
  parameters: Fields[];
  /** Why the operation itself could not be read. */
  unread?: string;
}

/** A `$ref` to a URL, which is never fetched, or to a file that cannot be read. */
export class OutsideReference extends Error {}

/** The result of some work, or else what `otherwise` makes of the reason why a reference cannot be followed. */
export function unlessOutside<T>(work: () => T, otherwise: (reason: string) => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof OutsideReference) return otherwise(error.message);
    throw error;
  }
}

const methods = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete', 'trace', 'query'];

export const keysOfPointer = (reference: string) =>
  percentDecode(reference)
    .split('/')
    .slice(1)
    .map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));

export class ApiDocument {
  /** 3.2 only adds to 3.1, and so is read as that. */
  readonly version: '2.0' | '3.0' | '3.1';
  readonly root: Fields;
  readonly #bundle: Bundle;

  /** Throws `InvalidInput`. */
  static async read(file: string): Promise<ApiDocument> {
    return new ApiDocument(await bundle(file));
  }

  constructor(files: Bundle) {
    this.#bundle = files;
    this.root = files.root;
    const declared = String(this.root.openapi ?? this.root.swagger);
    if (/^2(\.0)?$/.test(declared)) this.version = '2.0';
    else if (/^3(\.0|$)/.test(declared)) this.version = '3.0';
    else if (/^3\.[12](\.|$)/.test(declared)) this.version = '3.1';
    else throw this.#invalid(['openapi'], 'this is not a Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2 document');
  }

  operations(): Operation[] {
    // Without these, not even the methods are known.
    const needed = (written: unknown, segments: PathSegments) =>
      unlessOutside(
        () => this.follow(written),
        (reason) => {
          throw this.#invalid(segments, `this cannot be read, as ${reason}`);
        },
      );
    const operations = Object.entries(needed(this.root.paths, ['paths'])).flatMap(([path, written]) => {
      if (path.startsWith('x-')) return [];
      const item = { ...needed(written, ['paths', path]), ...fieldsOf(written) };
      const usual = Object.entries(item).filter(([method]) => methods.includes(method));
      return [...usual, ...Object.entries(fieldsOf(item.additionalOperations))]
        .filter(([, fields]) => isObject(fields))
        .map(([method, own]): Operation => {
          const head = { method: method.toUpperCase(), path };
          return unlessOutside<Operation>(
            () => {
              const { $ref: _, ...fields } = {
                servers: item.servers,
                ...this.follow(own),
                ...(own as Fields),
              } as Fields;
              return { ...head, fields, parameters: [item, fields].flatMap((part) => this.#list(part.parameters)) };
            },
            (unread) => ({ ...head, fields: own as Fields, parameters: [], unread }),
          );
        });
    });
    if (operations.length === 0) throw this.#invalid(['paths'], 'this document has no operations');
    return operations;
  }

  /** Those that apply: an operation's own takes the place of its path's. */
  parametersOf({ parameters }: Operation): Fields[] {
    const followed = parameters.map((parameter) => this.follow(parameter));
    return [...new Map(followed.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()];
  }

  /** What one reference points at. Throws `OutsideReference`, or `InvalidInput` if there is nothing there. */
  at(reference: string, seen: string[] = []): unknown {
    if (!/^#(\/|$)/.test(reference))
      throw new OutsideReference('it has a $ref that is not to a part of the document, or to a file beside it');
    const keys = keysOfPointer(reference);
    const unread = keys[0] === filesKey && this.#bundle.unread.get(keys[1] ?? '');
    if (unread instanceof InvalidInput) throw unread;
    if (unread) throw new OutsideReference(`it has a $ref to ${keys[1]}, which is not read: ${unread.message}`);
    const has = (value: unknown, key: string) => typeof value === 'object' && value && Object.hasOwn(value, key);
    let value: unknown = this.root;
    for (const key of keys) {
      // A whole section, such as `components.schemas`, may stand in another file.
      const { $ref } = fieldsOf(value);
      if (!has(value, key) && typeof $ref === 'string' && !seen.includes($ref)) value = this.at($ref, [...seen, $ref]);
      if (!has(value, key)) {
        const { source = this.#bundle.source, segments = [], written } = this.#bundle.mentions.get(reference) ?? {};
        throw new InvalidInput([source.problem({ segments, message: `the $ref "${written}" points at nothing` })]);
      }
      value = (value as Fields)[key];
    }
    return value;
  }

  /** The object at the end of a chain of references. */
  follow(written: unknown): Fields {
    const seen = new Set<string>();
    let value = fieldsOf(written);
    for (; typeof value.$ref === 'string'; value = fieldsOf(this.at(value.$ref))) {
      if (seen.has(value.$ref)) return {};
      seen.add(value.$ref);
    }
    return value;
  }

  #list(written: unknown): Fields[] {
    const { $ref } = fieldsOf(written);
    return listOf(typeof $ref === 'string' ? this.at($ref) : written);
  }

  #invalid(segments: PathSegments, message: string): InvalidInput {
    return new InvalidInput([this.#bundle.source.problem({ segments, message })]);
  }
}

export const isJsonType = (type: string) => /^[^;]*[/+]json\s*(;|$)|^\*\/\*$/i.test(type);
