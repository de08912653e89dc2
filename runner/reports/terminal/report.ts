import { countsText } from '../../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../../manifest-schema/types.ts';
import { scopeText } from '../../health/scope.ts';
import { formatDuration } from '../../values/duration.ts';
import { groupBy } from '../../values/grouping.ts';
import { plural } from '../../values/plain-text.ts';
import { shortList } from '../../values/shorten.ts';
import { fieldsOf } from '../../values/values.ts';
import { shadowText } from '../changes.ts';
import { hasBundle, headlineOf, requirementsOf, runDurationMs } from '../headline.ts';
import { renderFailure } from './failure.ts';
import { inert, type Style, verdictSymbol } from './style.ts';

const mostFailures = 100;
const mostGreenRequirements = 40;

/** Equal for the tests that one outage or one fixture has stopped, so that it is printed once. */
function causeOf({ key, verdict, message, failure, assertions = [] }: TestResult): string {
  if (verdict === 'error') return `error ${failure?.fault?.message ?? message}`;
  const { status, url } = fieldsOf(failure?.response);
  const isDown = verdict === 'failed' && [502, 503, 504].includes(status as number);
  const isAboutIt = assertions.some(({ path, value }) => path === 'status' && [value].flat().includes(status));
  return isDown && !isAboutIt ? `${status} ${URL.parse(String(url))?.origin}` : key;
}

export function renderReport(document: Results, style: Style): string {
  const { results } = document;
  const failures = [...groupBy(results.filter(hasBundle), causeOf).values()];
  const blocks = failures.slice(0, mostFailures).map((group) => renderFailure(group, style));
  if (failures.length > mostFailures)
    blocks.push(`The results document has ${plural(failures.length - mostFailures, 'more failure')}.`);
  blocks.push(
    renderSkips(
      results.filter((result) => result.verdict === 'skipped'),
      style,
    ),
    renderRequirements(document, style),
    inert(shadowText(document) ?? ''),
    renderVerdict(document, style),
  );
  return `\n${blocks.filter(Boolean).join('\n\n')}\n`;
}

export function renderSkips(skips: Pick<TestResult, 'key' | 'message' | 'unexpected'>[], style: Style): string {
  const headingOf = ({ unexpected, message = '' }: (typeof skips)[number]) =>
    `${unexpected ? style.yellow('skipped unexpectedly') : 'skipped'}: ${inert(message)}`;
  return [...groupBy(skips, headingOf)]
    .map(([cause, group]) => {
      const keys = group.map(({ key }) => inert(key));
      return `${verdictSymbol('skipped', style)} ${group.length} ${cause}\n${style.dim(`  ${shortList(keys, 20)}`)}`;
    })
    .join('\n');
}

function renderRequirements(document: Results, style: Style): string {
  const all = requirementsOf(document).map((row) => ({ ...row, id: inert(row.id), title: inert(row.title) }));
  const rows =
    all.length > mostGreenRequirements ? all.filter((row) => row.health !== 'green').slice(0, mostFailures) : all;
  const widest = (field: 'id' | 'title') => Math.min(60, Math.max(...rows.map((row) => row[field].length)));
  const [idWidth, titleWidth] = [widest('id'), widest('title')];
  const lines = rows.map(({ id, title, health, summary }) => {
    const mark = verdictSymbol(health === 'green' ? 'passed' : health === 'red' ? 'failed' : 'skipped', style);
    return `${mark} ${id.padEnd(idWidth)}  ${titleWidth ? `${title.padEnd(titleWidth)}  ` : ''}${style.dim(countsText(summary))}`;
  });
  if (rows.length < all.length) lines.push(style.dim(`  ${plural(all.length - rows.length, 'requirement')} not shown`));
  return lines.join('\n');
}

function renderVerdict(document: Results, style: Style): string {
  const { summary, results } = document;
  const { tone, word, code, why, needsReason } = headlineOf(document);
  const paint = tone === 'green' ? style.green : tone === 'red' ? style.red : style.yellow;
  const flaky = results.filter((result) => result.flaky).length;
  const took = formatDuration(runDurationMs(document));
  const line = `${style.bold(paint(word.toUpperCase()))}  ${inert(scopeText(document))}: ${countsText(summary) || 'no tests'}${flaky ? ` (${flaky} flaky)` : ''} in ${took}`;
  return needsReason || results.length === 0
    ? `${line}\n${paint(`exit ${code}: ${inert(why.split('\n')[0] ?? '')}`)}`
    : line;
}
