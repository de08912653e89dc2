import { unescape as percentDecode } from 'node:querystring';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { RawScalar } from '../../../manifest-schema/source/raw-scalar.ts';
import { readText, Source } from '../../../manifest-schema/source/source.ts';
import type { PathSegments } from '../../../manifest-schema/types.ts';
import { type Fields, fieldsOf, isObject, listOf, mapChildren } from '../../values/values.ts';

export interface Operation {
  method: string;
  path: string;
  fields: Fields;
  /** The path's parameters, then the operation's, with `$ref`s unresolved. */
  parameters: Fields[];
}

/** A `$ref` to another file or URL, which is never fetched. */
export class OutsideReference extends Error {}

const methods = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete', 'trace'];

export class ApiDocument {
  readonly version: '2.0' | '3.0' | '3.1';

  /** Throws `InvalidInput`. */
  static async read(file: string): Promise<ApiDocument> {
    const source = new Source(file, readText(file));
    const { value, hasRawScalars } = await source.parse();
    return new ApiDocument(source, fieldsOf(hasRawScalars ? withPlainScalars(value, false) : value));
  }

  constructor(
    readonly source: Source,
    readonly root: Fields,
  ) {
    const declared = String(root.openapi ?? root.swagger);
    if (/^2(\.0)?$/.test(declared)) this.version = '2.0';
    else if (/^3(\.0|$)/.test(declared)) this.version = '3.0';
    else if (/^3\.1(\.|$)/.test(declared)) this.version = '3.1';
    else throw this.#invalid(['openapi'], 'this is not a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document');
  }

  operations(): Operation[] {
    const operations = Object.entries(fieldsOf(this.root.paths)).flatMap(([path, written]) => {
      if (path.startsWith('x-')) return [];
      const { $ref } = fieldsOf(written);
      if (typeof $ref === 'string' && !$ref.startsWith('#/'))
        throw this.#invalid(
          ['paths', path, '$ref'],
          'this path is described in another file; bundle the document first',
        );
      const item = this.follow(written);
      return Object.entries(item)
        .filter(([method, fields]) => methods.includes(method) && isObject(fields))
        .map(([method, fields]) => ({
          method: method.toUpperCase(),
          path,
          fields: fields as Fields,
          parameters: [...listOf(item.parameters), ...listOf((fields as Fields).parameters)],
        }));
    });
    if (operations.length === 0) throw this.#invalid(['paths'], 'this document has no operations');
    return operations;
  }

  /** What one reference points at. Throws `OutsideReference`, or `InvalidInput` if there is nothing there. */
  at(reference: string): unknown {
    if (!reference.startsWith('#/'))
      throw new OutsideReference('it has a $ref that is not a pointer into the document');
    let value: unknown = this.root;
    for (const part of percentDecode(reference).split('/').slice(1)) {
      const key = part.replaceAll('~1', '/').replaceAll('~0', '~');
      if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key))
        throw this.#invalid(pathOfReference(this.root, reference) ?? [], `the $ref "${reference}" points at nothing`);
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

  #invalid(segments: PathSegments, message: string): InvalidInput {
    return new InvalidInput([this.source.problem({ segments, message })]);
  }
}

/** An example such as `007` or `1.10` stays as typed where its schema says that it is text. */
function withPlainScalars(value: unknown, isText: boolean): unknown {
  if (value instanceof RawScalar) return isText ? value.source : value.value;
  if (!isObject(value)) return mapChildren(value, (item) => withPlainScalars(item, isText));
  const ofText = (value.type ?? fieldsOf(value.schema).type) === 'string';
  return mapChildren(value, (child, key) =>
    withPlainScalars(child, ofText && /^(x-)?examples?$|^(default|enum|const)$/.test(String(key))),
  );
}

function pathOfReference(value: unknown, reference: string): PathSegments | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if ((value as Fields).$ref === reference) return ['$ref'];
  for (const [key, child] of Object.entries(value)) {
    const segments = pathOfReference(child, reference);
    if (segments) return [Array.isArray(value) ? Number(key) : key, ...segments];
  }
  return undefined;
}

export const isJsonType = (type: string) => /^[^;]*[/+]json\s*(;|$)|^\*\/\*$/i.test(type);
