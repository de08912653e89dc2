import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Registry } from '../kinds/definition.ts';
import { limits, mebibytes } from '../runner/values/limits.ts';
import { isObject } from '../runner/values/values.ts';
import { type Problem, problemsOf } from './problems.ts';
import { maskLine } from './source/mask-line.ts';
import { readText, Source } from './source/source.ts';
import type { Manifest } from './types.ts';
import { assembleManifest, type ManifestPart, refuseTooMany } from './validate.ts';

/** Reads files, or folders of them, as one manifest. Throws `InvalidInput` with every problem. */
export async function loadManifest(paths: string | string[], registry: Registry): Promise<Manifest> {
  const parts: ManifestPart[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  let size = 0;
  const passedOver = new Set<string>();
  for (const path of [paths].flat()) {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    const files = isFolder ? filesUnder(path) : [path];
    for (const file of files) {
      if (seen.has(resolve(file))) continue;
      if (isFolder && !manifestEnding.test(file)) {
        passedOver.add(file);
        continue;
      }
      try {
        const text = readText(file);
        // A file that is not clearly a manifest may be an environment, so its lines are masked in messages.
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
        if (isFolder && isSomethingElse(parsed.value)) passedOver.add(file);
        else {
          parts.push({ ...parsed, source });
          seen.add(resolve(file));
        }
      } catch (error) {
        problems.push(...problemsOf(error));
      }
    }
    if (files.every((file) => isFolder && passedOver.has(file)))
      problems.push({ file: path, message: 'this folder holds no manifest (.yaml, .yml or .json)' });
  }
  const manifest = await assembleManifest(parts, registry, problems);
  return passedOver.size > 0 ? Object.assign(manifest, { passedOver: [...passedOver] }) : manifest;
}

/** A manifest from YAML or JSON text. Throws `InvalidInput`. */
export async function parseManifest(text: string, registry: Registry, file = 'manifest'): Promise<Manifest> {
  const source = new Source(file, text.replace(/^\uFEFF/, ''));
  return assembleManifest([{ ...(await source.parse()), source }], registry);
}

/** A manifest from data that a program built. Throws `InvalidInput`. */
export const manifestFrom = (value: unknown, registry: Registry) =>
  assembleManifest([{ value, hasRawScalars: false }], registry);

const manifestEnding = /\.(ya?ml|json)$/i;

/** The files that may be manifests, and those that look misnamed, such as `orders.yaml.txt`. */
function filesUnder(folder: string): string[] {
  return readdirSync(folder)
    .sort()
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((name) => {
      const path = join(folder, name);
      if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return filesUnder(path);
      return /\.(ya?ml|json)/i.test(name) ? [path] : [];
    });
}

/** Environments, results and the like may share a folder with manifests. A file with a test in it is never passed over. */
function isSomethingElse(value: unknown): boolean {
  if (!isObject(value) || 'tests' in value || holdsTest(value, 3)) return false;
  return (
    'format' in value ||
    ['targets', 'openapi', 'swagger', 'name', '$schema'].some((key) => key in value && !('project' in value))
  );
}

/** Whether it is a test, however incomplete, or has one under some key: `test`, `Tests`. */
function holdsTest(value: unknown, depth: number): boolean {
  if (Array.isArray(value)) return value.some((item) => holdsTest(item, depth));
  if (!isObject(value) || depth === 0) return false;
  const has = (...keys: string[]) => keys.some((key) => Object.keys(value).some((own) => own.toLowerCase() === key));
  // `kind` and `spec` alone also match a Kubernetes file, and the other fields alone match a result.
  const isTest = has('spec') ? has('key', 'kind', 'requirement') : has('key') && has('kind', 'requirement');
  if (isTest) return !has('apiversion', 'verdict');
  const isTestsKey = (key: string) => /^tests?$/i.test(key) && depth === 3 && Array.isArray(value[key]);
  return Object.keys(value).some((key) => isTestsKey(key) || holdsTest(value[key], depth - 1));
}
