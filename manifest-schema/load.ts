import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { limits, mebibytes } from './limits.ts';
import { type Problem, problemsOf } from './problems.ts';
import { maskLine } from './source/mask-line.ts';
import { readText, Source } from './source/source.ts';
import type { Manifest } from './types.ts';
import { assembleManifest, type ManifestPart, refuseTooMany } from './validate.ts';
import { isObject } from './values/values.ts';

/** Reads files, or folders of them, as one manifest. Throws `InvalidInput` with every problem. */
export async function loadManifest(paths: string | string[]): Promise<Manifest> {
  const parts: ManifestPart[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  let size = 0;
  for (const path of [paths].flat()) {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    const before = parts.length + problems.length + seen.size;
    for (const file of isFolder ? filesUnder(path) : [path]) {
      if (seen.has(resolve(file))) continue;
      try {
        const text = readText(file);
        // Whatever is not plainly a manifest may be an environment, with secrets on its lines.
        const source = new Source(file, text, /\b(tests|project)["']?\s*:/.test(text) ? undefined : maskLine);
        const isHugeYaml = text.length > 8_000_000 && !/^\s*\{/.test(text);
        if (isHugeYaml) refuseTooMany(source.testSpans.length, file);
        size += source.text.length;
        if (size > limits.manifestBytes) {
          problems.push({
            file,
            message: `together, the files are past the limit of ${mebibytes(limits.manifestBytes)}`,
          });
          break;
        }
        const parsed = await source.parse();
        if (isFolder && isSomethingElse(parsed.value)) continue;
        parts.push({ ...parsed, source });
        seen.add(resolve(file));
      } catch (error) {
        problems.push(...problemsOf(error));
      }
    }
    if (before === 0 && parts.length + problems.length === 0) {
      problems.push({ file: path, message: 'this folder holds no manifest (.yaml, .yml or .json)' });
    }
  }
  return assembleManifest(parts, problems);
}

/** A manifest from YAML or JSON text. Throws `InvalidInput`. */
export async function parseManifest(text: string, file = 'manifest'): Promise<Manifest> {
  const source = new Source(file, text.replace(/^\uFEFF/, ''));
  return assembleManifest([{ ...(await source.parse()), source }]);
}

/** A manifest from data that a program built, or from one already loaded. Throws `InvalidInput`. */
export function manifestFrom(data: unknown): Promise<Manifest> {
  const { files: _files, locate: _locate, ...written } = isObject(data) ? data : {};
  return assembleManifest([{ value: isObject(data) ? written : data, hasAsTyped: false }]);
}

/** Every problem in a manifest, given as YAML or JSON text or as data. None means that it is valid. */
export async function validateManifest(manifest: unknown): Promise<Problem[]> {
  return (typeof manifest === 'string' ? parseManifest(manifest) : manifestFrom(manifest)).then(() => [], problemsOf);
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder)
    .sort()
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((name) => {
      const path = join(folder, name);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return filesUnder(path);
      return /\.(ya?ml|json)$/i.test(name) ? [path] : [];
    });
}

/** Environments, results and the like may share a folder with manifests. A file with a manifest's keys is never passed over. */
function isSomethingElse(value: unknown): boolean {
  if (!isObject(value) || 'tests' in value) return false;
  return (
    'format' in value ||
    ['targets', 'openapi', 'swagger', 'name', '$schema'].some((key) => key in value && !('project' in value))
  );
}
