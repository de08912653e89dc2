import picomatch from 'picomatch';
import type { Manifest } from '../../manifest-schema/types.ts';
import { plural } from '../values/plain-text.ts';
import { equal } from '../values/values.ts';
import { changesSince } from './changes.ts';

export interface Selected {
  tests: { key: string; reasons: string[] }[];
  fullRunReasons: string[];
}

export interface SourceChange {
  /** From the repository's root. The manifest's own files are not among them. */
  files: string[];
  /** Those that the manifest names. They select their own tests, and need no requirement to claim them. */
  inputs?: Set<string>;
  /** The manifest's folder, from the root and with a final slash; empty at the root. */
  folder: string;
  /** The manifest before the change. */
  before: Pick<Manifest, 'tests' | 'routines' | 'requirements' | 'ignoredPaths'>;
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
  const accounted = new Set([...among(manifest.ignoredPaths ?? []), ...(change.inputs ?? [])]);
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

  const changesOf = changesSince(before, manifest);
  const tests = manifest.tests.map((test) => ({
    key: test.key,
    reasons: [
      ...changesOf(test),
      ...(byRequirement.get(test.requirement) ?? [`${test.requirement} has no paths, so it always runs`]),
      ...(fullRunReasons.length > 0 ? ['everything runs'] : []),
    ],
  }));
  return { tests: tests.filter(({ reasons }) => reasons.length > 0), fullRunReasons };
}
