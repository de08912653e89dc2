import { readFileSync } from 'node:fs';
import { Argument, type Command } from 'commander';
import { builtFile } from '../../files/installation.ts';
import { withExamples } from '../options/flags.ts';
import { print } from '../output/terminal.ts';

export const publishedSchema = (name: string) => readFileSync(builtFile(`schemas/${name}.json`), 'utf8');

export function define(command: Command): void {
  command
    .addArgument(new Argument('<format>').choices(['manifest', 'environment', 'results', 'flow-map', 'alert']))
    .action((format: string) => print(publishedSchema(format)));
  withExamples(command, 'verdict schema manifest > manifest.schema.json');
}
