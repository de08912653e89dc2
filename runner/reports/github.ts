import { countsText, isRed } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { scopeText } from '../health/scope.ts';
import { hasBundle, headlineOf, reasonOf } from './headline.ts';
import { pageNotes } from './page-notes.ts';
import { inert } from './terminal/style.ts';

const data = (text: string) => inert(text).replaceAll('%', '%25');
const property = (text: string) => data(text).replaceAll(':', '%3A').replaceAll(',', '%2C');

/** Workflow commands, which GitHub Actions turns into annotations when a step prints them. */
export function renderGithub(document: Results): string {
  const { summary, results } = document;
  const { word, why, needsReason } = headlineOf(document);
  const title = property(`${word}: ${scopeText(document)}`);
  const counts = countsText(summary) || 'no tests';
  // The run's own line comes first, since GitHub shows only a step's first few annotations.
  const headline = needsReason
    ? `::error title=${title}::${data(why)} (${counts})`
    : `::notice title=${title}::${counts}`;
  return `${[headline, ...results.filter(hasBundle).map(annotation)].join('\n')}\n`;
}

function annotation(result: TestResult): string {
  const { key, name, verdict, source, failure } = result;
  const place = source ? `file=${property(source.file)},line=${source.line},col=${source.column},` : '';
  const lines = [reasonOf(result), ...pageNotes(result), failure?.call, failure && `rerun: ${failure.rerun}`];
  const text = lines.flatMap((line) => (line ? data(line) : [])).join('%0A');
  return `::${isRed(verdict) ? 'error' : 'warning'} ${place}title=${property(`${key}: ${name}`)}::${text}`;
}
