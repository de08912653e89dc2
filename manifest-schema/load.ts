import { readdirSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Registry } from '../kinds/definition.ts';
import { limits, mebibytes } from '../runner/values/limits.ts';
import { fieldsOf, isObject } from '../runner/values/values.ts';
import { readFromDisk } from './input-files.ts';
import { InvalidInput, type Problem, problemsOf } from './problems.ts';
import { maskLine } from './source/mask-line.ts';
import { readText, Source } from './source/source.ts';
import type { Manifest } from './types.ts';
import { type AssemblyOptions, assembleManifest, type ManifestPart, refuseTooMany } from './validate.ts';

interface Candidate {
  file: string;
  part?: ManifestPart;
  problems: Problem[];
  /** It was found in a folder, and does not read as a manifest. It may be a body or a table that one names. */
  isDoubtful: boolean;
}

/** Reads files, or folders of them, as one manifest. Throws `InvalidInput` with every problem. */
export async function loadManifest(paths: string | string[], registry: Registry): Promise<Manifest> {
  const candidates = new Map<string, Candidate>();
  const problems: Problem[] = [];
  const passedOver = new Set<string>();
  let size = 0;
  for (const path of [paths].flat()) {
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
    const files = isFolder ? filesUnder(path) : [path];
    for (const file of files) {
      if (candidates.get(resolve(file))?.isDoubtful === false) continue;
      const candidate = !isFolder || manifestEnding.test(file) ? await candidateAt(file, isFolder) : undefined;
      size += candidate?.isDoubtful ? 0 : (candidate?.part?.source?.text.length ?? 0);
      if (size > limits.manifestBytes) {
        problems.push({
          file,
          message: `together, the files are past the limit of ${mebibytes(limits.manifestBytes)}`,
        });
        break;
      }
      if (!candidate || (isFolder && isSomethingElse(candidate.part?.value))) passedOver.add(file);
      else candidates.set(resolve(file), candidate);
    }
    if (files.every((file) => isFolder && passedOver.has(file)))
      problems.push({ file: path, message: 'this folder holds no manifest (.yaml, .yml or .json)' });
  }

  const named = new Set<string>();
  const assemble = (chosen: Candidate[]) =>
    assembleManifest(
      chosen.flatMap(({ part }) => part ?? []),
      registry,
      {
        problems: [...chosen.flatMap((candidate) => candidate.problems), ...problems],
        readFile(file, folder) {
          named.add(file.path);
          return readFromDisk(file, folder);
        },
      },
    );
  const all = [...candidates.values()];
  const isManifest = ({ file, isDoubtful }: Candidate) => !isDoubtful || !named.has(resolve(file));
  // Only the manifests can say which of the doubtful files are their data.
  const certain = all.filter(({ isDoubtful }) => !isDoubtful);
  const first = await assemble(certain).catch(problemsOf);
  const chosen = all.filter(isManifest);
  const manifest = chosen.length > certain.length ? await assemble(chosen).catch(problemsOf) : first;
  if (Array.isArray(manifest))
    throw new InvalidInput(Array.isArray(first) ? withoutLikelyData(manifest, chosen) : manifest);
  const others = [...passedOver].filter((file) => !named.has(resolve(file)));
  return others.length > 0 ? Object.assign(manifest, { passedOver: others }) : manifest;
}

/** A test with a mistake has not had its files read, so it is only their names in its text that mark them as data. */
function withoutLikelyData(problems: Problem[], candidates: Candidate[]): Problem[] {
  const texts = candidates.flatMap(({ part, isDoubtful }) => (isDoubtful ? [] : (part?.source?.text ?? [])));
  const data = new Set<string | undefined>(
    candidates
      .filter(({ file, isDoubtful }) => isDoubtful && texts.some((text) => text.includes(basename(file))))
      .map(({ file }) => file),
  );
  const rest = problems.filter(({ file }) => !data.has(file));
  return rest.length > 0 ? rest : problems;
}

async function candidateAt(file: string, isInFolder: boolean): Promise<Candidate> {
  try {
    const text = readText(file);
    // A file that is not clearly a manifest may be an environment, so its lines are masked in messages.
    const isClear = /\b(tests|project|routines|fixtures)["']?\s*:/.test(text);
    const source = new Source(file, text, isClear ? undefined : maskLine);
    const isHugeYaml = text.length > 8_000_000 && !/^\s*\{/.test(text);
    if (isHugeYaml) refuseTooMany(source.testSpans.length, file);
    const part = { ...(await source.parse()), source };
    const { project, tests } = fieldsOf(part.value);
    const isManifest =
      (project !== undefined && Array.isArray(tests)) || sharesSteps(part.value) || sharesSchemas(part.value);
    return { file, part, problems: [], isDoubtful: isInFolder && !isManifest };
  } catch (error) {
    return { file, problems: problemsOf(error), isDoubtful: isInFolder };
  }
}

const sharesSteps = (value: unknown) =>
  [fieldsOf(value).routines, fieldsOf(value).fixtures].some((all) =>
    Object.values(fieldsOf(all)).some((one) => 'steps' in fieldsOf(one)),
  );

/** Other documents have `schemas` too, but beside keys that a manifest cannot have. */
const sharesSchemas = (value: unknown) =>
  'schemas' in fieldsOf(value) &&
  Object.keys(fieldsOf(value)).every((key) => /^(schemas|project|version|\$schema|x-.*)$/.test(key));

/** A manifest from YAML or JSON text. Throws `InvalidInput`. */
export async function parseManifest(text: string, registry: Registry, file = 'manifest'): Promise<Manifest> {
  const source = new Source(file, text.replace(/^\uFEFF/, ''));
  return assembleManifest([{ ...(await source.parse()), source }], registry);
}

/** A manifest from data that a program built. Throws `InvalidInput`. */
export const manifestFrom = (value: unknown, registry: Registry, options?: AssemblyOptions) =>
  assembleManifest([{ value, hasRawScalars: false }], registry, options);

const manifestEnding = /\.(ya?ml|json)$/i;

/** The files that may be manifests, and those that look misnamed, such as `orders.yaml.txt`. */
export function filesUnder(folder: string): string[] {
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
  if (!isObject(value) || 'tests' in value || sharesSteps(value) || holdsTest(value, 3)) return false;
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
