import type { Command } from 'commander';
import { withExamples } from '../options/flags.ts';
import {
  addGenerateFlags,
  enableFlag,
  type GenerateFlags,
  shareCookiesFlag,
  writeSuite,
} from './generate-from-suite.ts';

export function definePostman(generate: Command): void {
  const command = generate
    .command('postman')
    .description('convert a Postman collection, v2.0 or v2.1, into tests')
    .argument('<collection>', 'the exported collection')
    .option('--postman-env <file>', 'an exported Postman environment, for the values of its variables');
  addGenerateFlags(command)
    .option(...enableFlag)
    .option(...shareCookiesFlag)
    .action(fromPostman);
  withExamples(
    command,
    'verdict generate postman shop.json --postman-env staging.json --project shop --out verdict.yaml',
  );
}

async function fromPostman(file: string, flags: GenerateFlags & { postmanEnv?: string }): Promise<void> {
  const { readCollection } = await import('../../authoring/postman/collection.ts');
  await writeSuite(readCollection(file, flags.postmanEnv, flags.out), 'postman', flags);
}
