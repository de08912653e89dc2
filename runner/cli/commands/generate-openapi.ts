import type { Command } from 'commander';
import { withExamples } from '../options/flags.ts';
import { environmentOf } from '../options/inputs.ts';
import { say, sayLeftOver, write } from '../output/written-tests.ts';
import { addGenerateFlags, type GenerateFlags } from './generate-from-suite.ts';

export function defineOpenApi(generate: Command): void {
  const command = generate
    .command('openapi')
    .description('write a test for each operation of a Swagger 2.0 or OpenAPI 3 document')
    .argument('<file>', 'the document, in JSON or YAML');
  addGenerateFlags(command).action(fromOpenApi);
  withExamples(command, 'verdict generate openapi openapi.yaml --project shop --target api --out verdict.yaml');
}

async function fromOpenApi(file: string, { project, target, out, env, dryRun }: GenerateFlags): Promise<void> {
  const { ApiDocument } = await import('../../authoring/openapi/document.ts');
  const { testsFromOpenApi } = await import('../../authoring/openapi/generate.ts');
  const tests = testsFromOpenApi(await ApiDocument.read(file), target);
  const registry = env ? (await environmentOf({ env })).registry : undefined;
  const change = { ...tests, registry, paths: [out], project, by: 'openapi' as const, mayReplace: () => true };
  const proposal = await write(change, dryRun);
  sayLeftOver(proposal, change, target);
  if (proposal.added.length > 0)
    say(`The URL of the target "${target}" must include any base path, and its auth any credentials.`);
}
