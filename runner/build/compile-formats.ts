/** Writes what comes from the formats: the published JSON Schemas, and ajv's validators as plain code. */

import { mkdirSync, writeFileSync } from 'node:fs';
import type { Options } from 'ajv';
import standalone from 'ajv/dist/standalone/index.js';
import { manifestParts } from '../../manifest-schema/conform.ts';
import { compilerFor, rewrite, type SchemaNode } from '../../manifest-schema/formats/compile.ts';
import { typedManifestSchema } from '../../manifest-schema/formats/published.ts';
import { resultsSchema } from '../../manifest-schema/formats/results.ts';
import { schemasOf } from '../../manifest-schema/formats/schemas.ts';
import { alertSchema } from '../alerts/webhook-format.ts';
import { flowMapSchema } from '../authoring/explore/flow-map-format.ts';
import { definitions } from '../registry/definitions.ts';
import { serverFormats } from '../server/formats.ts';

/** `discriminator` is ajv's own keyword. Conditions say the same to every validator and editor. */
function portable({ keepsSpelling: _, sentAsTyped: __, ...node }: SchemaNode): SchemaNode {
  const { discriminator, oneOf, ...rest } = node as {
    discriminator?: { propertyName: string };
    oneOf: { properties: Record<string, SchemaNode> }[];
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

/** ajv copies parts of a schema into its code, and every start of the command reads that. */
const withoutProse = (node: SchemaNode) =>
  typeof node.description === 'string' ? { ...node, description: undefined } : node;

/** Half of ajv's code builds errors: with a `schemaPath`, which nothing reads, and the same lines to add each. */
const compact = (code: string) =>
  `${code
    .replace(/schemaPath:"[^"]*",/g, '')
    .replace(
      /const (err\d+) = (\{instancePath[^;]*\});if\(vErrors === null\)\{vErrors = \[\1\];\}else \{vErrors\.push\(\1\);\}/g,
      'vErrors = added(vErrors, $2);',
    )}
  function added(errors, error) { (errors ??= []).push(error); return errors; }`;

/** ajv also keeps each schema as a constant, which most runs never read. See docs/performance.md. */
function withLateConstants(code: string): string {
  const constant = /const (schema\d+) = (\{.*?\});(?=const |function |export )/g;
  return code
    .replace(
      constant,
      (_, name, json) =>
        `let $${name};const ${name} = () => $${name} ??= JSON.parse(${JSON.stringify(JSON.stringify(JSON.parse(json)))});`,
    )
    .replace(/\bschema\d+(?=[.[])/g, '$&()');
}

/** Each of `parts` checks one of the schema's definitions. Without any, `file` checks a whole document. */
function compile(name: string, schema: object, parts: string[] = [], options: Options = {}): void {
  const ajv = compilerFor(rewrite(schema, withoutProse), {
    ...options,
    inlineRefs: false,
    code: { source: true, esm: true },
  });
  const exported = Object.fromEntries(parts.map((part) => [part, `file#/definitions/${part}`]));
  writeFileSync(
    `manifest-schema/compiled/${name}.js`,
    withLateConstants(compact(standalone(ajv, parts.length > 0 ? exported : { file: 'file' }))),
  );
}

function publish(name: string, schema: object): void {
  const published = { $schema: 'http://json-schema.org/draft-07/schema#', ...rewrite(schema, portable) };
  writeFileSync(`dist/schemas/${name}.json`, `${JSON.stringify(published, null, 2)}\n`);
}

export function compileFormats(): void {
  mkdirSync('dist/schemas', { recursive: true });
  const { manifest, environment } = schemasOf(definitions);
  // One module, so that what both formats have, such as a browser's steps, is in the bundle once.
  const parts = [manifest, environment].map(({ definitions: own, ...file }) => ({ own, file }));
  const inputs = { ...parts[0]?.own, ...parts[1]?.own, manifest: parts[0]?.file, environment: parts[1]?.file };
  compile('inputs', { definitions: inputs }, [...manifestParts, 'manifest', 'environment']);
  compile('results', resultsSchema, [], { allErrors: false });
  compile('requests', { definitions: serverFormats }, Object.keys(serverFormats));
  const published = {
    manifest: typedManifestSchema(manifest),
    environment,
    results: resultsSchema,
    'flow-map': flowMapSchema,
    alert: alertSchema,
  };
  for (const [name, schema] of Object.entries(published)) publish(name, schema);
}
