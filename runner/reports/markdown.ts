import { countsText } from '../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { scopeText } from '../health/scope.ts';
import { formatDuration } from '../values/duration.ts';
import { groupBy } from '../values/grouping.ts';
import { plural } from '../values/plain-text.ts';
import { shortened, shortList } from '../values/shorten.ts';
import { shadowText } from './changes.ts';
import { revisionText } from './components/text.ts';
import { hasBundle, headlineOf, reasonOf, requirementsOf, runDurationMs, type Tone } from './headline.ts';
import { escapeMarkup } from './markup.ts';
import { failureText } from './terminal/failure.ts';
import { inert } from './terminal/style.ts';

/** Byte budgets for each section, within GitHub's limit of 65,536 characters for a comment. */
const room = { failures: 40_000, skips: 6000, requirements: 10_000 };
const marks: Record<Tone, string> = { green: '✅', red: '❌', amber: '⚠️', grey: '➖' };

/** Escapes one line for HTML. The word joiner keeps `@name` and `#12` from notifying anyone. */
const html = (text: string, most = 200) =>
  escapeMarkup(inert(shortened(text, most)))
    .replace(/[@#](?=\w)/g, '$&&#8288;')
    .replaceAll('](', ']&#40;');

/** Escapes one line for Markdown, so that it forms no emphasis, link, image, table cell or formula. */
export const prose = (text: string, most?: number) =>
  html(text, most).replace(/[\\`*[\]|~$]|(?<![a-z0-9])_|:(?=\/\/)|(?<=www)\./gi, '\\$&');

/**
 * Markdown for a pull-request comment or a job summary. What does not fit is counted, never dropped in silence.
 * `share` is the part of their usual room that the sections get.
 */
export function renderMarkdown(document: Results, share = 1): string {
  const { summary, results } = document;
  const revision = revisionText(document.revision);
  const { tone, word, why, code, needsReason } = headlineOf(document);
  const took = formatDuration(runDurationMs(document));
  const blocks = [
    `## ${marks[tone]} ${word}: ${prose(scopeText(document))}`,
    needsReason && `**Exit ${code}:** ${prose(why, 400)}`,
    `${countsText(summary) || 'No tests'} in ${took}${revision ? `, at revision ${prose(revision, 40)}` : ''}.`,
    prose(shadowText(document) ?? '', 2000),
    section('### Failures', results.filter(hasBundle), failure, room.failures * share, 'failure'),
    skips(
      results.filter((result) => result.verdict === 'skipped'),
      share,
    ),
    requirements(document, share),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

export function section<T>(
  heading: string,
  items: T[],
  render: (item: T) => string,
  bytes: number,
  noun: string,
  rest = 'the results document',
) {
  let text = heading;
  let left = bytes;
  for (const [index, item] of items.entries()) {
    const line = `\n${render(item)}`;
    left -= Buffer.byteLength(line);
    if (left < 0) return `${text}\n\n… and ${plural(items.length - index, `more ${noun}`)}, in ${rest}.`;
    text += line;
  }
  return items.length > 0 && text;
}

function failure(result: TestResult): string {
  const mark = marks[result.verdict === 'passed' ? 'amber' : 'red'];
  const title = `${mark} <code>${html(result.key)}</code> ${html(result.name)}`;
  return `
<details><summary>${title}: ${html(reasonOf(result), 300)}</summary>

<pre>${escapeMarkup(shortened(failureText(result), 3000)).replaceAll('](', ']&#40;')}</pre>

</details>`;
}

function skips(skipped: TestResult[], share: number) {
  const line = ([reason, group]: [string, TestResult[]]) => {
    const keys = group.map(({ key }) => prose(key));
    return `- ${group.length} skipped: ${prose(reason)} (${shortList(keys, 10)})`;
  };
  return section('### Skipped\n', [...groupBy(skipped, reasonOf)], line, room.skips * share, 'reason');
}

function requirements(document: Results, share: number) {
  const order = ['red', 'none', 'green'];
  const rows = requirementsOf(document).sort((a, b) => order.indexOf(a.health) - order.indexOf(b.health));
  const row = ({ id, title, health, summary }: (typeof rows)[number]) =>
    `| ${marks[health === 'none' ? 'grey' : health]} | ${prose(id)} | ${prose(title)} | ${countsText(summary)} |`;
  const heading = '### Requirements\n\n| | Requirement | Title | Tests |\n|---|---|---|---|';
  return section(heading, rows, row, room.requirements * share, 'requirement');
}
