import type { Environment } from '../../../environments/environment.ts';
import { InvalidInput, pathText } from '../../../manifest-schema/problems.ts';
import { builtIn } from '../../registry/built-in.ts';
import { literalCredentialsIn, secretsInRemarks } from '../safety/literals.ts';
import { secretsOf } from '../safety/portability.ts';
import { checkedTests, type Draft, typedForm } from '../writer/drafts.ts';
import { homeFirst, openFiles } from '../writer/manifest-files.ts';
import type { Change } from '../writer/propose.ts';

export interface Addition extends Pick<Change, 'paths' | 'file' | 'project' | 'by'> {
  /** Not yet validated. */
  test: unknown;
  comment?: Draft['comment'];
  remarks?: Draft['remarks'];
  /** Lists the test's requirement under this title, if the manifest lacks it. */
  requirementTitle?: string;
  /** Used to keep the environment's secrets out of the test. */
  environment?: Environment;
}

/** The change that appends one test, for `propose` or `commit`. Throws `InvalidInput` with each problem's path. */
export async function addition({
  test: given,
  comment,
  remarks = [],
  requirementTitle: title,
  environment,
  ...place
}: Addition): Promise<Change> {
  const registry = environment?.registry ?? builtIn;
  const secrets = environment && secretsOf(environment);
  const beside = await openFiles(
    [...(place.file ? [place.file] : []), ...place.paths],
    registry,
    place.project ?? 'draft',
  );
  const tests = await checkedTests([given], registry, secrets, { beside: homeFirst(beside, given, place.file) });
  const literals = [...tests.flatMap(literalCredentialsIn), ...secretsInRemarks(remarks, secrets)];
  if (literals.length > 0)
    throw new InvalidInput(
      literals.map(({ segments, message }) => ({ path: pathText(['tests', 0, ...segments]), message })),
    );
  const requirements = title ? Object.fromEntries(tests.map(({ requirement }) => [requirement, { title }])) : undefined;
  return {
    ...place,
    drafts: tests.map((test) => ({ test: typedForm(test, registry), comment, remarks })),
    requirements,
    secrets,
    registry,
  };
}
