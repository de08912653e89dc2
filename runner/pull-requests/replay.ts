/** Makes a command's changes again, on the files of a commit. Whatever else the checkout holds is thus left out. */
import { resolve } from 'node:path';
import { type FileReader, readFromDisk } from '../../manifest-schema/input-files.ts';
import type { Manifest, Test } from '../../manifest-schema/types.ts';
import { type Change, type Proposal, propose } from '../authoring/writer/propose.ts';
import { equal } from '../values/values.ts';

/** A change, and what it came to in the checkout. */
export interface Held {
  change: Change;
  proposal: Proposal;
}

type Read = NonNullable<Change['read']>;

export interface Replayed {
  /** Those that differ from the branch, by absolute path. */
  files: Map<string, Buffer>;
  /** The tests that the request adds or changes, in this run or an earlier one. */
  tests: { test: Test; isNew: boolean; isOfThisRun: boolean; remark?: string }[];
  /** The keys of this run's tests that the branch has in another form, which stays. */
  kept: string[];
  /** As the branch will have it. */
  manifest: Manifest;
}

const byKey = ({ tests }: Manifest) => new Map(tests.map((test) => [test.key, test]));
const isAlike = (a: Test, b?: Test) => equal({ ...a.written, generated: 0 }, { ...b?.written, generated: 0 });

/** `isUntouched` says that no person has added to the branch, so its own tests may be replaced. */
export async function replay(held: Held[], fork: Read, branch: Read, isUntouched: boolean): Promise<Replayed> {
  const { change: last, proposal } = held.at(-1) as Held;
  const { project, registry, requirements, files: local = [] } = proposal.manifest;
  const written = new Set(held.flatMap(({ proposal }) => proposal.files.map(({ file }) => resolve(file))));
  const present = local.filter((file) => written.has(resolve(file)) || branch(file));
  const readFile: FileReader = (file, folder) => branch(file.path) ?? fork(file.path) ?? readFromDisk(file, folder);
  const place = { paths: present.length > 0 ? present : local.slice(0, 1), project, registry, readFile };
  let { manifest } = await propose({ ...place, file: last.file, drafts: [], read: fork });
  const before = byKey(manifest);
  const isInRequest = (test: Test) => !equal(test.written, before.get(test.key)?.written);

  const files = new Map<string, Buffer>();
  const read: Read = (file) => files.get(resolve(file)) ?? branch(file);
  for (const { change } of held) {
    const made = await propose({
      ...change,
      ...place,
      read,
      requirements: { ...requirements, ...change.requirements },
      mayReplace: change.mayReplace ?? (() => false),
      mustReplace: (test) => isUntouched && isInRequest(test),
    });
    for (const { file, after } of made.files) files.set(resolve(file), Buffer.from(after));
    manifest = made.manifest;
  }
  for (const [file, bytes] of files) if (branch(file)?.equals(bytes)) files.delete(file);

  const tried = byKey(proposal.manifest);
  const remarks = new Map(held.flatMap(({ change }) => change.drafts.map(({ test, comment }) => [test.key, comment])));
  const isAsTried = (test: Test) => isAlike(test, tried.get(test.key));
  return {
    files,
    manifest,
    tests: manifest.tests.filter(isInRequest).map((test) => ({
      test,
      isNew: !before.has(test.key),
      isOfThisRun: remarks.has(test.key) && isAsTried(test),
      remark: remarks.get(test.key),
    })),
    kept: manifest.tests.filter((test) => remarks.has(test.key) && !isAsTried(test)).map(({ key }) => key),
  };
}
