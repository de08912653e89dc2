/** Starts the bundled command through V8's code cache, which saves parsing and compiling it on every start. */
import { accessSync, constants, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { builtFile } from '../../files/installation.ts';

/** Set by the build. V8 itself checks only that a cache was made from a source of the same length. */
declare const BUNDLE_HASH: string;

const bundle = builtFile('cli.cjs');
const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0] ?? 'help';
const cache = builtFile(`cache/${BUNDLE_HASH}-${process.version}-${process.arch}-${command}`);

/** A cache is only an aid: the folder may well be read-only. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** V8 crashes on a damaged cache, so the file ends with a checksum. */
function readCache(): Buffer | undefined {
  const file = readFileSync(cache);
  const data = file.subarray(0, -4);
  return data.length > 0 && crc32(data) === file.readUInt32BE(data.length) ? data : undefined;
}

function writeCache(data: Buffer): void {
  const checksum = Buffer.alloc(4);
  checksum.writeUInt32BE(crc32(data));
  const draft = `${cache}.${process.pid}`;
  mkdirSync(dirname(cache), { recursive: true });
  writeFileSync(draft, Buffer.concat([data, checksum]));
  renameSync(draft, cache);
}

const load = createRequire(bundle);
let writesCache: boolean | undefined;

function loadThroughCache() {
  const cachedData = attempt(readCache);
  const script = new Script(readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });
  const isDue = !cachedData || script.cachedDataRejected;
  writesCache = isDue && attempt(() => accessSync(dirname(bundle), constants.W_OK) ?? true);
  // At the end, when the functions that this command uses have been compiled.
  if (writesCache) process.on('exit', () => attempt(() => writeCache(script.createCachedData())));
  return script.runInThisContext();
}

/** Node applies a source map only to what its own loader has loaded. */
function loadWithSourceMap() {
  process.setSourceMapsEnabled(true);
  return load(bundle);
}

// A cache that is made under other flags is of no use to the next start.
const setV8Flag = (flag: string) => writesCache || load('node:v8').setFlagsFromString(flag);
const main = process.env.VERDICT_DEBUG ? loadWithSourceMap() : loadThroughCache();
main(load, bundle, dirname(bundle), setV8Flag);
