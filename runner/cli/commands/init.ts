import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { makeFolder } from '../../files/folders.ts';
import { shellWord } from '../../process/shell-words.ts';
import { defaultEnvironment, defaultManifest, withExamples } from '../options/flags.ts';
import { print } from '../output/terminal.ts';
import { publishedSchema } from './schema.ts';

const manifest = (project: string) => `# yaml-language-server: $schema=./.verdict/manifest.schema.json
version: 1
project: ${JSON.stringify(project)}

requirements:
  UP:
    title: The service answers

tests:
  - key: home.answers
    requirement: UP
    name: The home page answers
    kind: http # or endpoint, sql, websocket, browser, agent, flow
    spec:
      target: app
      path: /
      assertions:
        - status equals 200
        - durationMs lessThan 5000
`;

const environment = `# yaml-language-server: $schema=./.verdict/environment.schema.json
name: local

# Tests that change data require "writes". Offer it only where that does no harm.
labels: []

targets:
  app:
    type: http
    url: "\${env.APP_URL:-http://127.0.0.1:3000}"
    # A test reads this as \${app.TOKEN}. It never reaches an output.
    # secrets:
    #   TOKEN: \${env.APP_TOKEN}
`;

export function define(command: Command): void {
  command.argument('[dir]', 'where to write them', '.').action(init);
  withExamples(command, 'verdict init');
}

async function init(folder: string): Promise<void> {
  const files = {
    [defaultManifest]: manifest(basename(resolve(folder)) || 'project'),
    [defaultEnvironment]: environment,
    '.verdict/manifest.schema.json': publishedSchema('manifest'),
    '.verdict/environment.schema.json': publishedSchema('environment'),
    '.verdict/.gitignore': '# Runs leave their store and screenshots here.\n*\n!.gitignore\n!*.schema.json\n',
  };
  const lines = Object.entries(files).map(([name, content]) => {
    const path = join(folder, name);
    if (existsSync(path)) return `kept     ${path}, which already exists`;
    try {
      makeFolder(dirname(path));
      writeFileSync(path, content, { flag: 'wx' });
    } catch (error) {
      throw new InvalidInput([
        { file: path, message: `it cannot be written: ${(error as Error).message.split(',')[0]}` },
      ]);
    }
    return `created  ${path}`;
  });
  // A shell would take a name that starts with a dash for an option.
  const enter = resolve(folder) === resolve('.') ? '' : `  cd ${shellWord(folder.replace(/^-/, './-'))}\n`;
  await print(
    `${lines.join('\n')}\n\nPoint it at your service and run it:\n${enter}  APP_URL=http://127.0.0.1:3000 verdict run\n`,
  );
}
