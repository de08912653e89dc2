/** Starts the bundled command through V8's code cache, which saves parsing and compiling it on every start. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { builtFile, packageRoot } from '../../files/installation.ts';
import { CodeCache } from './code-cache.ts';

/** Set by the build. V8 itself checks only that a cache was made from a source of the same length. */
declare const BUNDLE_HASH: string;

const bundle = builtFile('cli.cjs');
const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0] ?? 'help';
const isDebugging = Boolean(process.env.VERDICT_DEBUG);
const cache = isDebugging ? undefined : CodeCache.open(BUNDLE_HASH, packageRoot);

const load = createRequire(bundle);
const dueCaches = new Map<string, Script>();
/** Each flag that has been set, with the one that undoes it. */
const flags = new Map<string, string>();

function setV8Flag(flag: string, undo: string): void {
  flags.set(flag, undo);
  load('node:v8').setFlagsFromString(flag);
}

/** V8 takes a cache only under the flags that it was made with. */
function withoutFlags<T>(work: () => T): T {
  for (const undo of flags.values()) load('node:v8').setFlagsFromString(undo);
  try {
    return work();
  } finally {
    for (const [flag, undo] of flags) setV8Flag(flag, undo);
  }
}

// At the end, when the functions that this command uses have been compiled. Help and invalid input use few of them.
process.on('exit', (code) => {
  if (dueCaches.size === 0 || code === 2 || (command !== 'help' && process.argv.includes('--help'))) return;
  for (const [name, script] of dueCaches)
    cache?.write(
      name,
      withoutFlags(() => script.createCachedData()),
    );
  cache?.dropOldBuilds();
});

function runCached(name: string, source: string, filename: string) {
  const cachedData = cache?.read(name);
  const script = withoutFlags(() => new Script(source, { filename, cachedData }));
  if ((!cachedData || script.cachedDataRejected) && cache?.isWritable) dueCaches.set(name, script);
  return script.runInThisContext();
}

const loadThroughCache = (file: string) =>
  runCached(`${command}-${basename(file, '.cjs')}`, readFileSync(file, 'latin1'), file);

/** Playwright is not bundled, and its two large files take longer to compile than Chromium takes to start. */
function loadPlaywright(): unknown {
  const usual = load.extensions['.js'];
  load.extensions['.js'] = (module, file) => {
    if (!/playwright-core.lib.\w+Bundle\.js$/.test(file)) return usual(module, file);
    const bytes = readFileSync(file);
    const source = `(function (exports, require, module, __filename, __dirname) {${bytes}\n})`;
    // Playwright finds its own calls in a stack by their path, and names them in the errors that Verdict reads.
    const start = runCached(`${basename(file, '.js')}-${crc32(bytes, crc32(file))}`, source, file);
    start.call(module.exports, module.exports, createRequire(file), module, file, dirname(file));
  };
  try {
    return load('playwright-core');
  } finally {
    load.extensions['.js'] = usual;
  }
}

/** Node applies a source map only to what its own loader has loaded. */
function loadWithSourceMap(file: string) {
  process.setSourceMapsEnabled(true);
  return load(file);
}

const loadFile = isDebugging ? loadWithSourceMap : loadThroughCache;

function exportsOf(file: string): unknown {
  const module = { exports: {} };
  loadFile(file)(module, requireChunk, bundle, dirname(bundle), setV8Flag);
  return module.exports;
}

const usualChunks = exportsOf(bundle) as Record<string, () => unknown>;
const chunks = new Map<string, unknown>();

/** Only a chunk has a relative name. Chunks never import each other in a circle. See runner/build/split.ts. */
function requireChunk(name: string): unknown {
  if (name === 'playwright-core') return loadPlaywright();
  if (!name.startsWith('./')) return load(name);
  if (!chunks.has(name))
    chunks.set(name, usualChunks[name]?.() ?? exportsOf(builtFile(`parts/${basename(name, '.js')}.cjs`)));
  return chunks.get(name);
}

requireChunk('./main.js');
