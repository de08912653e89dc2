/** Writes what comes from the formats: the published JSON Schemas, and ajv's validators as plain code. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { Ajv, type Options } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { environmentSchema } from '../../manifest-schema/formats/environment.ts';
import { flowMapSchema } from '../../manifest-schema/formats/flow-map.ts';
import { manifestSchema } from '../../manifest-schema/formats/manifest.ts';
import { resultsSchema } from '../../manifest-schema/formats/results.ts';
import { takesText } from '../../manifest-schema/source/raw-scalar.ts';

type Node = Record<string, unknown>;

const rewrite = (schema: object, change: (node: Node) => Node): Node =>
  JSON.parse(JSON.stringify(schema), (_, node) =>
    node && typeof node === 'object' && !Array.isArray(node) ? change(node) : node,
  );

/** `discriminator` is ajv's own keyword. Conditions say the same to every validator and editor. */
function portable({ keepsSpelling: _, sentAsTyped: __, ...node }: Node): Node {
  const { discriminator, oneOf, ...rest } = node as {
    discriminator?: { propertyName: string };
    oneOf: { properties: Record<string, Node> }[];
  };
  if (!discriminator) return node;
  const tag = discriminator.propertyName;
  return {
    ...rest,
    properties: { [tag]: { enum: oneOf.map((variant) => variant.properties[tag]?.const) } },
    allOf: oneOf.map((variant) => ({
      if: { properties: { [tag]: variant.properties[tag] }, required: [tag] },
      // biome-ignore lint/suspicious/noThenProperty: it is the JSON Schema keyword.
      then: variant,
    })),
  };
}

const withoutNotes = ({ description, ...rest }: Node) =>
  typeof description === 'object' ? { ...rest, description } : rest;

/** The validators run on values whose text has been read as text, so a number there has not been read yet. */
const strictText = (node: Node): Node =>
  takesText(node)
    ? { ...node, type: (node.type as string[]).filter((type) => type !== 'number' && type !== 'boolean') }
    : node;

function compile(name: string, schema: object, definitions: string[], options: Options): void {
  // Counting UTF-16 units is enough to tell that a text is not empty, and needs no helper at run time.
  const ajv = new Ajv({
    ...options,
    strict: false,
    discriminator: true,
    unicode: false,
    logger: false,
    code: { source: true, esm: true },
  });
  const shape = rewrite(schema, withoutNotes);
  ajv.addSchema(rewrite(shape, strictText), 'file');
  const exported = Object.fromEntries([
    ['file', 'file'],
    ...definitions.map((part) => [part, `file#/definitions/${part}`]),
  ]);
  const code = `${standalone(ajv, exported)}\nexport const shape = JSON.parse(${JSON.stringify(JSON.stringify(shape))});\n`;
  writeFileSync(`manifest-schema/compiled/${name}.js`, code);
  publish(name, schema);
}

function publish(name: string, schema: object): void {
  const published = { $schema: 'http://json-schema.org/draft-07/schema#', ...rewrite(schema, portable) };
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(published, null, 2)}\n`);
}

export function compileFormats(): void {
  mkdirSync('dist/schemas', { recursive: true });
  compile('manifest', manifestSchema, ['test', 'step', 'browserStep'], { allErrors: true });
  compile('environment', environmentSchema, [], { allErrors: true });
  compile('results', resultsSchema, [], {});
  publish('flow-map', flowMapSchema);
}
