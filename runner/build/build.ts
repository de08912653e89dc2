import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { writeBundles } from './bundle.ts';
import { compileFormats } from './compile-formats.ts';
import { hashSources, writeStamp } from './stamp.ts';
import { declareBundled } from './third-party.ts';
import { warmCache } from './warm-cache.ts';

function writeTypes(): void {
  // Type errors are for `npm run typecheck` to report.
  const flags = '--declaration --emitDeclarationOnly --noEmit false --noCheck --rootDir . --outDir dist/types';
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags.split(' ')], { stdio: 'inherit' });
  for (const folder of ['fixtures', 'runner/build']) rmSync(`dist/types/${folder}`, { recursive: true, force: true });
}

const sources = hashSources('.');
rmSync('dist', { recursive: true, force: true });
compileFormats();
declareBundled(await writeBundles());
writeTypes();
await warmCache();
writeStamp('.', sources);
