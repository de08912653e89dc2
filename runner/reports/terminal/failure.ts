import { isRed } from '../../../manifest-schema/summary.ts';
import type { AssertionResult, TestResult } from '../../../manifest-schema/types.ts';
import { describeFailure, phraseOf, preview, stepLabel } from '../../assertions/describe.ts';
import { asText } from '../../values/json.ts';
import { fieldsOf, typeOf } from '../../values/values.ts';
import { changeLines } from '../changes.ts';
import { differences } from '../difference.ts';
import { pageNotes, startOf } from '../page-notes.ts';
import { codeFrame, inert, placeText, type Style, styleOf } from './style.ts';

const mostNames = 10;
const width = 100;

/** One failure, under the names of all the tests that ended with it. */
export function renderFailure(results: TestResult[], style: Style): string {
  const [result] = results as [TestResult];
  const { failure, source } = result;
  const mark = result.flaky ? style.yellow('~') : style.red('✗');
  const lines = results
    .slice(0, mostNames)
    .map(
      ({ key, name, requirement }) =>
        `${mark} ${style.bold(inert(key))}  ${inert(name)}  ${style.dim(inert(requirement))}`,
    );
  if (results.length > mostNames) lines.push(style.dim(`  and ${results.length - mostNames} more`));
  const context = [source && placeText(source), failure?.call && inert(failure.call)].filter(Boolean);
  if (context.length > 0) lines.push(style.dim(`  ${context.join('   ')}`));

  if (result.row && results.length === 1)
    lines.push(style.dim(`  case at ${placeText(result.row)}   ${inert(result.row.text?.trim() ?? '')}`.trimEnd()));

  const failing = result.assertions?.filter((assertion) => !assertion.passed) ?? [];
  const lead = result.flaky ? failure?.evidence?.at(-1) : failing.length === 0 ? result.message : leadOf(result);
  if (lead) {
    const frame = failing.length === 0 && failure?.step && source ? codeFrame(source, style) : [];
    lines.push('', ...frame, ...lead.split('\n').map((line) => `  ${frame.length > 0 ? '   ' : ''}${inert(line)}`));
  }
  for (const assertion of failing) lines.push('', ...renderAssertion(assertion, style));
  const notes = pageNotes(result);
  if (notes.length > 0) lines.push('', ...notes.map((note) => `  ${inert(note)}`));
  if (failure?.changes) lines.push('', ...changeLines(failure.changes, 3).map((line) => `  ${inert(line)}`));

  // Only a clean-up step runs after another has failed.
  for (const step of result.steps?.filter(({ verdict }) => isRed(verdict)).slice(1) ?? [])
    lines.push('', `  ${style.red('clean-up failed too')}: ${inert(`${stepLabel(step)}: ${step.message}`)}`);

  lines.push('');
  const body = startOfBody(failure?.response);
  if (body) lines.push(`  ${style.dim('body:')} ${inert(body)}`);
  // The pictures of a film are left to the pages that play them.
  for (const { type, name, path, step } of result.evidence ?? [])
    if (path && !step)
      lines.push(style.dim(`  ${type === 'trace' ? type : `${type} (${inert(name)})`}: ${inert(path)}`));
  if (failure && failure.classification !== 'unknown')
    lines.push(style.dim(`  looks like: ${inert(failure.classification)}`));
  if (failure) lines.push(style.dim(`  rerun: ${inert(failure.rerun)}`));
  return lines.join('\n');
}

/** The start of an HTTP response's body, on one line. It has been redacted. */
function startOfBody(response: unknown): string | undefined {
  const { status, body = fieldsOf(response).text } = fieldsOf(response);
  if (status === undefined || body === undefined) return undefined;
  return startOf(asText(body));
}

const plain = styleOf(false);

/** A failure without colour, for other formats. Its only control character is the line feed. */
export const failureText = (result: TestResult) => renderFailure([result], plain).trimEnd();

/** What a result's message says before its first assertion, which is printed in full below. */
function leadOf({ steps, failure }: TestResult): string {
  const step = steps?.find(({ verdict }) => isRed(verdict));
  return [step && stepLabel(step), failure?.fault?.message].filter(Boolean).join(': ');
}

function renderAssertion(assertion: AssertionResult, style: Style): string[] {
  const { path, op, value, actual, each, message, note, detail, source } = assertion;
  const frame = source ? codeFrame(source, style) : [];
  const pad = ' '.repeat(frame.length > 0 ? String(source?.line).length + 5 : 4);
  const typed = (shown: unknown) =>
    shown === undefined ? 'absent' : `${style.dim(typeOf(shown).padEnd(7))} ${inert(preview(shown, width))}`;
  const pair = (expected: string, found: unknown) => [
    `${pad}${style.green('expected')}  ${expected}`,
    `${pad}${style.red('actual')}    ${typed(found)}`,
  ];
  const lines = frame.length > 0 ? frame : [`  ${inert(path)}`];

  const isLong = Math.max(preview(value, width).length, preview(actual, width).length) >= width;
  const parts = op === 'equals' && !each && isLong ? differences(value, actual) : [];
  for (const part of parts)
    lines.push(`${pad}${style.dim(`at ${inert(path + part.at)}`)}`, ...pair(typed(part.expected), part.actual));
  if (parts.length === 0) {
    const operand = value === undefined ? '' : ` ${inert(preview(value, width))}`;
    lines.push(
      ...pair(
        op === 'equals' && !each ? typed(value) : `${each ? 'each item ' : ''}to ${inert(phraseOf(op))}${operand}`,
        actual,
      ),
    );
  }
  // Another program's document may have a message that says more, and neither of the two fields.
  const extras = note || detail ? [detail, note] : [message !== describeFailure(assertion) && message];
  for (const extra of extras) if (extra) lines.push(`${pad}${inert(extra)}`);
  return lines;
}
