import { dirname } from 'node:path';
import type { Command } from 'commander';
import { withExamples } from '../options/flags.ts';
import {
  addGenerateFlags,
  enableFlag,
  type GenerateFlags,
  shareCookiesFlag,
  writeSuite,
} from './generate-from-suite.ts';

export function defineHurl(generate: Command): void {
  const command = generate
    .command('hurl')
    .description('turn Hurl files into tests')
    .argument('<files...>', '.hurl files, or folders of them');
  addGenerateFlags(command)
    .option(...enableFlag)
    .option(...shareCookiesFlag)
    .action(fromHurl);
  withExamples(command, 'verdict generate hurl tests/*.hurl --project shop --target api --out verdict.yaml');
}

async function fromHurl(files: string[], flags: GenerateFlags): Promise<void> {
  const { readHurlSuite } = await import('../../authoring/hurl/suite.ts');
  await writeSuite(await readHurlSuite(files, dirname(flags.out)), 'hurl', flags);
}
