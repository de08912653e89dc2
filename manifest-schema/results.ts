import { parseDocument, TooDeep } from '../runner/values/json.ts';
import { limits } from '../runner/values/limits.ts';
import { isObject } from '../runner/values/values.ts';
import { file as validate } from './compiled/results.js';
import { InvalidInput } from './problems.ts';
import { readText } from './source/source.ts';
import { summarize } from './summary.ts';
import type { Results } from './types.ts';

/** Reads a saved results document. Throws `InvalidInput`. */
export const loadResults = (file: string) => parseResults(readText(file, limits.importBytes), file);

/** Throws `InvalidInput`, naming the cause. */
export function parseResults(text: string, file?: string): Results {
  const refuse = (message: string): never => {
    throw new InvalidInput([{ file, message }]);
  };
  let value: unknown;
  try {
    // A subject may itself be nested to the limit.
    value = parseDocument(text);
  } catch (error) {
    refuse(error instanceof TooDeep ? error.message : 'this is not valid JSON; it may have been cut short');
  }
  if (!isObject(value) || value.format !== 'verdict-results') {
    return refuse('this is not a results document: "format" must be "verdict-results"');
  }
  if (value.version !== 1)
    refuse(`"version" is ${JSON.stringify(value.version)}, and this release reads results of version 1`);
  // Other programs write null for a field that they have no value for.
  for (const result of Array.isArray(value.results) ? value.results : []) {
    for (const field of ['message', 'evidence', 'assertions', 'failure'])
      if (result?.[field] === null) delete result[field];
  }
  if (!validate(value)) {
    const [error] = validate.errors ?? [];
    const allowed = error?.params.allowedValues;
    const isTime = error?.keyword === 'pattern' && error.instancePath.endsWith('At');
    const rule = isTime ? 'must be a time such as 2027-01-31T09:30:00Z' : error?.message;
    refuse(
      `${error?.instancePath.slice(1) || 'the document'} ${allowed ? `must be one of ${allowed.join(', ')}` : rule}`,
    );
  }
  const document = value as Results;
  const keys = new Set<string>();
  for (const { key } of document.results) {
    if (keys.has(key)) refuse(`the key "${key}" has two results`);
    keys.add(key);
  }
  for (const time of [
    document.startedAt,
    document.finishedAt,
    ...document.results.map((result) => result.finishedAt),
  ]) {
    if (Number.isNaN(Date.parse(time))) refuse(`"${time}" is not a real time`);
  }
  // Recompute the summary and health from the verdicts, so that a document cannot contradict itself.
  return { ...document, ...summarize(document.results) };
}
