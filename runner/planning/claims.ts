/** Which of some changed files each requirement claims: by its paths and its coverage, and by all that those lead to. */
import type { Manifest } from '../../manifest-schema/types.ts';
import { Coverage } from './coverage.ts';
import type { Checkout } from './git.ts';
import { filesMatching } from './globs.ts';
import type { Place } from './graph.ts';
import { folderOf } from './sources.ts';

export type Claimants = Pick<Manifest, 'files' | 'requirements'>;

export interface Claim {
  file: string;
  /** How it is reached, unless the requirement's `paths` match the file itself. */
  how?: string;
}

export interface Claims {
  /** Those that its paths match come first. */
  files: Claim[];
  /** Why it may depend on any file at all, by the file that leaves this in doubt. */
  doubts: Map<string, string>;
  /** Why its files could not all be found, such as a missing coverage report. */
  faults: string[];
}

/** By requirement. One with neither `paths` nor `coverage` has none. `changed` are from the root, and may be deleted. */
export async function claimsOf(
  manifest: Claimants,
  checkout: Checkout,
  changed: string[],
): Promise<Map<string, Claims>> {
  const claims = new Map<string, Claims>();
  const claiming = Object.entries(manifest.requirements ?? {}).filter(
    ([, one]) => one.paths?.length || one.coverage?.length,
  );
  if (claiming.length === 0) return claims;
  const folder = folderOf(checkout, manifest);
  const files = [...new Set([...checkout.tracked(), ...checkout.untracked(), ...changed])].sort();
  // The parser is native code, which an archive leaves out and some platforms lack.
  const graph = await import('./graph.ts').then(
    ({ Graph }) => new Graph(checkout.root, files),
    () => undefined,
  );
  const faults = graph
    ? changed.filter((file) => graph.isLink(file)).map((file) => `${file} changed, which is a symbolic link`)
    : ['imports cannot be followed, because oxc-parser or oxc-resolver cannot be loaded'];
  const coverage = new Coverage(checkout.root, folder, files);
  for (const [id, { paths = [], coverage: reports = [] }] of claiming) {
    const own = new Set(filesMatching(paths, files, folder));
    const read = [reports].flat().map((report) => coverage.read(report));
    const covered = new Map(
      read.flatMap((one) =>
        typeof one === 'string' ? [] : [one.report, ...one.files].map((file) => [file, one.report]),
      ),
    );
    const starts = [...own, ...covered.keys()];
    const { before, doubts } = graph?.reach(starts) ?? {
      before: new Map<Place, undefined>(starts.map((file) => [file, undefined])),
      doubts: new Map(),
    };
    const howTo = (file: string) => {
      const way: Place[] = [file];
      for (let place = before.get(file); place; place = before.get(place)) way.unshift(place);
      const start = way[0] as string;
      const names = way.map((place) => (typeof place === 'string' ? place : `the package ${place.name}`));
      return [...(own.has(start) ? [] : [`the coverage in ${covered.get(start)}`]), ...names].join(' → ');
    };
    const reached = changed.filter((file) => before.has(file) && !own.has(file));
    claims.set(id, {
      files: [
        ...changed.filter((file) => own.has(file)).map((file) => ({ file })),
        ...reached.map((file) => ({ file, how: howTo(file) })),
      ],
      doubts,
      faults: [...faults, ...read.filter((one) => typeof one === 'string')],
    });
  }
  return claims;
}
