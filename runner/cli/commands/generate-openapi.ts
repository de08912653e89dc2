import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { describeNeeds } from '../../authoring/needs.ts';
import { holdsSecret, namesCredential, secretsOf } from '../../authoring/safety/portability.ts';
import { repeatable, withExamples } from '../options/flags.ts';
import { environmentOf } from '../options/inputs.ts';
import { say } from '../output/terminal.ts';
import { sayLeftOver, write } from '../output/written-tests.ts';
import { addGenerateFlags, enableFlag, type GenerateFlags, shareText } from './generate-from-suite.ts';

export function defineOpenApi(generate: Command): void {
  const command = generate
    .command('openapi')
    .description('write a test for each operation of a Swagger 2.0 or OpenAPI 3 document')
    .argument('<file>', 'the document, in JSON or YAML');
  addGenerateFlags(command)
    .option('--param <name=value>', 'the value of a path, query or header parameter; repeatable', repeatable)
    .option(...enableFlag)
    .action(fromOpenApi);
  withExamples(
    command,
    'verdict generate openapi openapi.yaml --project shop --target api --out verdict.yaml',
    'verdict generate openapi swagger.json --project git --out verdict.yaml --param owner=alice --param repo=demo',
  );
}

/** No message quotes a value, which may be a credential. */
function paramsOf(texts: string[]): Map<string, string> {
  const params = new Map<string, string>();
  for (const text of texts) {
    const [, name, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (!name || !value) throw new InvalidInput('--param takes a name and a value, such as --param owner=alice');
    if ((params.get(name) ?? value) !== value) throw new InvalidInput(`--param ${name} is given two values`);
    params.set(name, value);
  }
  return params;
}

async function fromOpenApi(file: string, flags: GenerateFlags & { param?: string[] }): Promise<void> {
  const { project, target, out, env, dryRun, enable, param = [] } = flags;
  const options = { target, enable, params: paramsOf(param) };
  const { ApiDocument } = await import('../../authoring/openapi/document.ts');
  const { testsFromOpenApi } = await import('../../authoring/openapi/generate.ts');
  const document = await ApiDocument.read(file);
  const { needs, counts, unusedParams, missingParams, ...tests } = testsFromOpenApi(document, options);
  const environment = env ? await environmentOf({ env }) : undefined;
  const registry = environment?.registry;
  const secrets = environment && secretsOf(environment);
  // The value of a parameter that is named like a credential is never written.
  for (const [name, value] of options.params)
    if (secrets && !namesCredential(name) && holdsSecret(value, secrets))
      throw new InvalidInput(`--param ${name} holds a secret of the environment, which a test must not`);
  const change = { ...tests, registry, paths: [out], project, by: 'openapi' as const, mayReplace: () => true };
  sayLeftOver(await write(change, dryRun), change, target);
  for (const name of unusedParams) say(`warning: --param ${name} is not used: no operation has such a parameter`);
  say(`Carried over ${shareText(counts, 'operation')}.`);
  if (counts.held > 0)
    say(`Of those, ${counts.held} could change data. Read the disabled tests, and run this again with --enable.`);
  if (missingParams.length > 0) say(`More would run with --param for: ${missingParams.slice(0, 10).join(', ')}.`);
  for (const line of describeNeeds([needs])) say(line);
}
