import { sha256 } from '../../manifest-schema/hash.ts';
import { isUnexpected, policyOf, summarize } from '../../manifest-schema/summary.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { knownRevision } from '../values/revision.ts';

export interface Shard {
  file: string;
  document: Results;
}

/** An unsharded run counts as shard 1 of 1. */
const shardOf = ({ shard, results }: Results): NonNullable<Results['shard']> =>
  shard ?? { index: 1, count: 1, selectionHash: '', positions: results.map((_, position) => position) };

/** What all the shards of one run agree on. */
const traits: [name: string, read: (document: Results) => unknown][] = [
  ['manifest', (document) => `${document.project} ${document.manifestHash}`],
  ['environment', (document) => document.environment],
  ['number of shards', (document) => shardOf(document).count],
  ['selection of tests', (document) => shardOf(document).selectionHash],
  ['batch', (document) => shardOf(document).batch],
];

/** Without a batch id, shards that started further apart than this are treated as different runs. */
const longestSpreadMs = 3_600_000;
const startOf = ({ document }: Shard) => Date.parse(document.startedAt);

/** The document that one run would have given. If the shards do not make a whole run, it is incomplete and says why. */
export function mergeShards(shards: [Shard, ...Shard[]], problems: string[] = []): Results {
  const newest = shards.reduce((one, other) => (startOf(other) > startOf(one) ? other : one));
  const [first] = shards;
  const byIndex = new Map<number, Results>();
  // Not every machine knows the revision, but those that do must agree.
  const versioned = shards.find(({ document }) => knownRevision(document.revision)) ?? first;
  for (const shard of shards) {
    const { file, document } = shard;
    const { index, count, positions, batch } = shardOf(document);
    const [differing] = traits.find(([, read]) => read(document) !== read(first.document)) ?? [];
    if (differing) problems.push(`${file} is from another ${differing} than ${first.file}`);
    else if (knownRevision(document.revision) && document.revision !== versioned.document.revision) {
      problems.push(`${file} is from another revision than ${versioned.file}`);
    } else if (batch === undefined && startOf(newest) - startOf(shard) > longestSpreadMs) {
      problems.push(`${file} started over an hour before ${newest.file}; if they are of one run, give them a --batch`);
    } else if (byIndex.has(index)) problems.push(`shard ${index}/${count} is repeated, in ${file}`);
    else if (positions.length !== document.results.length || index > count)
      problems.push(`${file} does not hold the results of its shard`);
    else byIndex.set(index, document);
  }
  const { count } = shardOf(first.document);
  const missing: number[] = [];
  for (let index = 1; index <= count && missing.length < 20; index++) if (!byIndex.has(index)) missing.push(index);
  problems.push(...missing.map((index) => `shard ${index}/${count} is missing`));

  const documents = [...byIndex].sort(([a], [b]) => a - b).map(([, document]) => document);
  for (const { status, reason } of documents)
    if (status !== 'completed') problems.push(reason ?? 'a shard is incomplete');
  const placed = documents
    .flatMap((document) => {
      const { positions } = shardOf(document);
      return document.results.map((result, index) => ({ result, position: positions[index] ?? 0 }));
    })
    .sort((a, b) => a.position - b.position);
  if (problems.length === 0 && placed.some(({ position }, index) => position !== index))
    problems.push('the shards do not hold each test exactly once');

  const results = placed.map(({ result }) => result);
  const times = (field: 'startedAt' | 'finishedAt') =>
    [first.document, ...documents].map((document) => Date.parse(document[field]));
  const demanded = (flag: keyof NonNullable<Results['policy']>) =>
    documents.some(({ policy }) => policy?.[flag]) || undefined;
  const allowSkips = documents.every(({ policy, results }) => policy?.allowSkips || !results.some(isUnexpected));
  const policy = policyOf({
    failOnSkip: demanded('failOnSkip'),
    failOnFlaky: demanded('failOnFlaky'),
    allowSkips: allowSkips && demanded('allowSkips'),
  });
  const missed = new Set(documents.flatMap(({ shadow }) => shadow?.missed ?? []));
  // The same shards give the same id, so that importing their merge twice changes nothing.
  const id = sha256(`${documents.map(({ runId }) => runId)} ${problems}`);
  return {
    ...(documents[0] ?? first.document),
    runId: id.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5'),
    revision: versioned.document.revision,
    startedAt: new Date(Math.min(...times('startedAt'))).toISOString(),
    finishedAt: new Date(Math.max(...times('finishedAt'))).toISOString(),
    status: problems.length > 0 ? 'incomplete' : 'completed',
    reason: [...new Set(problems)].join('; ') || undefined,
    ...summarize(results),
    policy,
    shard: undefined,
    shadow: documents.some(({ shadow }) => shadow)
      ? { missed: results.map(({ key }) => key).filter((key) => missed.has(key)) }
      : undefined,
    results,
  };
}
