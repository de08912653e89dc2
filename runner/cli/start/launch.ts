/** Starts the bundled command through V8's code cache, which saves parsing and compiling it on every start. */
import { accessSync, constants, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { builtFile } from '../../files/installation.ts';

/** Set by the build. V8 itself checks only that a cache was made from a source of the same length. */
declare const BUNDLE_HASH: string;

const bundle = builtFile('cli.cjs');
const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0] ?? 'help';
const cacheOf = (file: string) =>
  builtFile(`cache/${BUNDLE_HASH}-${process.version}-${process.arch}-${command}-${basename(file, '.cjs')}`);

/** A cache is only an aid: the folder may well be read-only. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** V8 crashes on a damaged cache, so the file ends with a checksum. */
function readCache(cache: string): Buffer | undefined {
  const file = readFileSync(cache);
  const data = file.subarray(0, -4);
  return data.length > 0 && crc32(data) === file.readUInt32BE(data.length) ? data : undefined;
}

function writeCache(cache: string, data: Buffer): void {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(data));
  const draft = `${cache}.${process.pid}`;
  mkdirSync(dirname(cache), { recursive: true });
  writeFileSync(draft, Buffer.concat([data, checksum]));
  renameSync(draft, cache);
}

const load = createRequire(bundle);
// V8 takes a cache only under the flags that it was made with. So a start either writes caches or sets flags.
const dueCaches = new Map<string, Script>();
let hasSetFlag = false;

function setV8Flag(flag: string): void {
  if (dueCaches.size > 0) return;
  hasSetFlag = true;
  load('node:v8').setFlagsFromString(flag);
}

// At the end, when the functions that this command uses have been compiled.
process.on('exit', () => {
  for (const [cache, script] of dueCaches) attempt(() => writeCache(cache, script.createCachedData()));
});

function loadThroughCache(file: string) {
  const cache = cacheOf(file);
  const cachedData = hasSetFlag ? undefined : attempt(() => readCache(cache));
  const script = new Script(readFileSync(file, 'latin1'), { filename: file, cachedData });
  const isDue = !hasSetFlag && (!cachedData || script.cachedDataRejected);
  if (isDue && attempt(() => accessSync(dirname(bundle), constants.W_OK) ?? true)) dueCaches.set(cache, script);
  return script.runInThisContext();
}

/** Node applies a source map only to what its own loader has loaded. */
function loadWithSourceMap(file: string) {
  process.setSourceMapsEnabled(true);
  return load(file);
}

const loadFile = process.env.VERDICT_DEBUG ? loadWithSourceMap : loadThroughCache;

function exportsOf(file: string): unknown {
  const module = { exports: {} };
  loadFile(file)(module, requireChunk, bundle, dirname(bundle), setV8Flag);
  return module.exports;
}

const usualChunks = exportsOf(bundle) as Record<string, () => unknown>;
const chunks = new Map<string, unknown>();

/** Only a chunk has a relative name. Chunks never import each other in a circle. See runner/build/split.ts. */
function requireChunk(name: string): unknown {
  if (!name.startsWith('./')) return load(name);
  if (!chunks.has(name))
    chunks.set(name, usualChunks[name]?.() ?? exportsOf(builtFile(`parts/${basename(name, '.js')}.cjs`)));
  return chunks.get(name);
}

requireChunk('./main.js');
