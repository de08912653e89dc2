import picomatch from 'picomatch';
import { specHash } from '../../manifest-schema/hash.ts';
import type { Manifest, Test } from '../../manifest-schema/types.ts';
import { plural } from '../values/plain-text.ts';
import { equal } from '../values/values.ts';

export interface Selected {
  tests: { key: string; reasons: string[] }[];
  fullRunReasons: string[];
}

export interface SourceChange {
  /** From the repository's root. The manifest's own files are not among them. */
  files: string[];
  /** The manifest's folder, from the root and with a final slash; empty at the root. */
  folder: string;
  /** The manifest before the change. */
  before: Pick<Manifest, 'tests' | 'requirements' | 'ignoredPaths'>;
  /** Reasons already found to run every test. */
  fullRunReasons: string[];
}

const mostNamed = 10;

/** Names only the first few files, so that a plan's size does not grow with tests times files. */
const named = (files: string[], say: (file: string) => string) => [
  ...files.slice(0, mostNamed).map(say),
  ...(files.length > mostNamed ? [`and ${plural(files.length - mostNamed, 'more file')}`] : []),
];

/** The files that some globs match, from the repository's root or from the manifest's folder. */
export function filesMatching(globs: string[], files: string[], folder: string): string[] {
  // A bare folder name matches its contents. "(name)" is literal, since some frameworks name folders that way.
  const tidy = (glob: string) =>
    glob
      .replace(/^\.?\//, '')
      .replace(/\/$/, '')
      .replace(/(?<![@!?*+\\])\(([\w.-]+)\)/g, '\\($1\\)');
  const wanted = globs
    .filter((glob) => !glob.startsWith('!'))
    .flatMap((glob) => [tidy(glob), `${tidy(glob)}${glob.includes('*') ? '' : '/**'}`]);
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => tidy(glob.slice(1)));
  const matches = picomatch(wanted, { dot: true, ignore });
  return files.filter(
    (file) => matches(file) || (folder !== '' && file.startsWith(folder) && matches(file.slice(folder.length))),
  );
}

/** The tests that a change can affect. Whatever cannot be ruled out is selected. */
export function selectByChange(manifest: Manifest, { files, folder, before, ...change }: SourceChange): Selected {
  const among = (globs: string[]) => filesMatching(globs, files, folder);
  const accounted = new Set(among(manifest.ignoredPaths ?? []));
  const byRequirement = new Map<string, string[]>();
  for (const [id, { paths }] of Object.entries(manifest.requirements ?? {})) {
    if (!paths?.length) continue;
    const claimed = among(paths);
    for (const file of claimed) accounted.add(file);
    const earlier = before.requirements?.[id];
    const moved = earlier && !equal(earlier.paths, paths) ? [`the paths of ${id} changed`] : [];
    byRequirement.set(id, [...named(claimed, (file) => `${file} changed, which ${id} claims`), ...moved]);
  }

  const unclaimed = files.filter((file) => !accounted.has(file));
  const fullRunReasons = [
    ...change.fullRunReasons,
    ...named(unclaimed, (file) => `${file} changed, and no requirement claims it`),
  ];
  if (before.tests.length > 0 && !equal(before.ignoredPaths, manifest.ignoredPaths))
    fullRunReasons.push('ignoredPaths changed');

  const earlier = new Map(before.tests.map((test) => [test.key, test]));
  const tests = manifest.tests.map((test) => ({
    key: test.key,
    reasons: [
      ...ownChange(test, earlier.get(test.key)),
      ...(byRequirement.get(test.requirement) ?? [`${test.requirement} has no paths, so it always runs`]),
      ...(fullRunReasons.length > 0 ? ['everything runs'] : []),
    ],
  }));
  return { tests: tests.filter(({ reasons }) => reasons.length > 0), fullRunReasons };
}

function ownChange(test: Test, earlier?: Test): string[] {
  if (!earlier) return ['the test is new'];
  if (earlier === test) return [];
  if (specHash(earlier.written) !== specHash(test.written)) return ['its spec changed'];
  if (earlier.enabled === false && test.enabled !== false) return ['it was enabled'];
  return earlier.requirement === test.requirement ? [] : ['its requirement changed'];
}
