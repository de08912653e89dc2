import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The files that went into the command and its parts, by their source maps, as paths from the project's root. */
export const sourcesOfCommand = (dist: string): string[] =>
  ['cli.cjs.map', ...readdirSync(join(dist, 'parts')).map((name) => `parts/${name}`)]
    .filter((name) => name.endsWith('.map'))
    .flatMap((name) => JSON.parse(readFileSync(join(dist, name), 'utf8')).sources)
    .map((source) => source.replace(/^(\.\.\/)+/, ''));
