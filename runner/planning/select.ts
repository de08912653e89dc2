import type { Manifest } from '../../manifest-schema/types.ts';
import { plural } from '../values/plain-text.ts';
import { equal } from '../values/values.ts';
import { changesSince } from './changes.ts';
import type { Claims } from './claims.ts';
import { filesMatching } from './globs.ts';
import { toolingRole } from './tooling.ts';

export interface Selected {
  /** `direct` if the test itself changed, or a file that its requirement's `paths` match. */
  tests: { key: string; reasons: string[]; direct?: true; failedLast?: true }[];
  fullRunReasons: string[];
}

export interface SourceChange {
  /** From the repository's root. The manifest's own files are not among them. */
  files: string[];
  claims: Map<string, Claims>;
  /** By key, the files that changed when that test went red before, each with when that was. */
  broken?: Map<string, Map<string, string>>;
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

/** Names only the first few, so that a plan's size does not grow with tests times files. */
const named = <T>(files: T[], say: (file: T) => string) => [
  ...files.slice(0, mostNamed).map(say),
  ...(files.length > mostNamed ? [`and ${plural(files.length - mostNamed, 'more file')}`] : []),
];

/** The tests that a change can affect. Whatever cannot be ruled out is selected. */
export function selectByChange(manifest: Manifest, change: SourceChange, failing?: Set<string>): Selected {
  const { files, folder, before, claims, inputs } = change;
  const ignored = new Set(filesMatching(manifest.ignoredPaths ?? [], files, folder));
  const relevant = files.filter((file) => !ignored.has(file) && !inputs?.has(file));
  const byRequirement = new Map<string, string[]>();
  for (const [id, { files: claimed, doubts }] of claims) {
    const [earlier, present] = [before, manifest].map(({ requirements }) => requirements?.[id]);
    const isMoved = earlier && !equal([earlier.paths, earlier.coverage], [present?.paths, present?.coverage]);
    byRequirement.set(id, [
      ...named(claimed, ({ file, how }) => `${file} changed, which ${id} claims${how ? `: ${how}` : ''}`),
      ...(isMoved ? [`the paths of ${id} changed`] : []),
      ...named(
        relevant.length > 0 ? [...doubts] : [],
        ([file, doubt]) => `${file} has ${doubt}, so ${id} may depend on any file`,
      ),
    ]);
  }

  const fullRunReasons = [...change.fullRunReasons, ...whyEverything(relevant, [...claims.values()])];
  if (before.tests.length > 0 && !equal(before.ignoredPaths, manifest.ignoredPaths))
    fullRunReasons.push('ignoredPaths changed');

  const changesOf = changesSince(before, manifest);
  const tests = manifest.tests.map((test) => {
    const { key, requirement } = test;
    const own = changesOf(test);
    const [closest] = claims.get(requirement)?.files ?? [];
    const always = manifest.requirements?.[requirement]?.paths?.length
      ? []
      : [`${requirement} has no paths, so it always runs`];
    return {
      key,
      reasons: [
        ...own,
        ...(byRequirement.get(requirement) ?? always),
        ...named(
          [...(change.broken?.get(key) ?? [])],
          ([file, when]) => `${file} changed, as it did when this test broke ${when}`,
        ),
        ...(fullRunReasons.length > 0 ? ['everything runs'] : []),
      ],
      direct: own.length > 0 || (closest && !closest.how) ? (true as const) : undefined,
      failedLast: failing?.has(key) || undefined,
    };
  });
  return { tests: tests.filter(({ reasons }) => reasons.length > 0), fullRunReasons };
}

function whyEverything(files: string[], claims: Claims[]): string[] {
  const claimed = new Set(claims.flatMap((one) => one.files.map(({ file }) => file)));
  const doubts = new Map(claims.flatMap((one) => [...one.doubts]));
  const reasons = files.flatMap((file) => {
    const role = toolingRole(file);
    if (role) return `${file} changed, which is ${role}`;
    if (doubts.has(file)) return `${file} changed, and has ${doubts.get(file)}`;
    return claimed.has(file) ? [] : `${file} changed, and no requirement claims it`;
  });
  return [...new Set(claims.flatMap(({ faults }) => faults)), ...named(reasons, String)];
}
