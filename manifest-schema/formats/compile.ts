/** Turns a format's schema into ajv's validators. The build does so ahead of time, and a run only when it has plug-ins. */
import { Ajv, type Options } from 'ajv';
import { takesText } from '../source/raw-scalar.ts';

export type SchemaNode = Record<string, unknown>;

export const rewrite = (schema: object, change: (node: SchemaNode) => SchemaNode): SchemaNode =>
  JSON.parse(JSON.stringify(schema), (_, node) =>
    node && typeof node === 'object' && !Array.isArray(node) ? change(node) : node,
  );

/** Validators refuse a number where text is wanted, since `conform` first turns those that it can into text. */
const strictText = (node: SchemaNode): SchemaNode =>
  takesText(node)
    ? { ...node, type: (node.type as string[]).filter((type) => type !== 'number' && type !== 'boolean') }
    : node;

/** An ajv that knows the schema as `file`, and its definitions as `file#/definitions/NAME`. */
export function compilerFor(schema: object, options: Options = {}): Ajv {
  // Counting UTF-16 units is enough to tell that a text is not empty, and needs no helper at run time.
  const ajv = new Ajv({
    allErrors: true,
    strict: false,
    discriminator: true,
    unicode: false,
    logger: false,
    ...options,
  });
  return ajv.addSchema(rewrite(schema, strictText), 'file');
}
