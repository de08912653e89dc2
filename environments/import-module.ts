/** Bundled separately, since the command's bundle is run as a cached script, which cannot use `import()`. */

import { existsSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { resolve } from 'import-meta-resolve';
import { isPluginPath } from './plugin-path.ts';

/** Imports a path or a package as a module in the folder would. */
export async function importModule(name: string, folder: string): Promise<Record<string, unknown>> {
  const url = isPluginPath(name)
    ? pathToFileURL(isAbsolute(name) ? name : join(folder, name))
    : new URL(resolve(name, pathToFileURL(join(folder, '/')).href));
  if (!existsSync(url)) throw new Error(`there is no file ${fileURLToPath(url)}`);
  // A server loads a plug-in again after an edit. Node caches CommonJS by path, and ES modules by URL.
  delete createRequire(url).cache[realpathSync(url)];
  url.search = String(statSync(url).mtimeMs);
  return import(url.href);
}
