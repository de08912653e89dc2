import type { Results, TestResult } from '../../manifest-schema/types.ts';
import { scopeText } from '../health/scope.ts';
import { visible } from '../values/plain-text.ts';
import { fileOf, headlineOf, reasonOf, requirementsOf, runDurationMs } from './headline.ts';
import { escapeMarkup } from './markup.ts';
import { failureText } from './terminal/failure.ts';

const quoted = (text: string) => `"${escapeMarkup(visible(text))}"`;
const inFile = (file?: string) => (file ? ` file=${quoted(file)}` : '');
const seconds = (ms: number) => `"${(ms / 1000).toFixed(3)}"`;

export function renderJunit(document: Results): string {
  const { summary } = document;
  const { needsReason, why, code } = headlineOf(document);
  const suites = requirementsOf(document).map((requirement) => suite(requirement, document.startedAt));
  // JUnit readers see only test cases, so add a failing one when the run is not green but no test is red.
  const extra = needsReason && document.health !== 'red' ? 1 : 0;
  if (extra) {
    suites.push(`  <testsuite name="verdict" tests="1" failures="0" errors="1" skipped="0">
    <testcase name="the run is green" classname="verdict"${inFile(fileOf(document.results))}><error type="exit ${code}" message=${quoted(why)}/></testcase>
  </testsuite>\n`);
  }
  const counts = `tests="${summary.total + extra}" failures="${summary.failed}" errors="${summary.error + extra}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name=${quoted(scopeText(document))} ${counts} time=${seconds(runDurationMs(document))}>
${suites.join('')}</testsuites>\n`;
}

function suite({ id, title, results, summary }: ReturnType<typeof requirementsOf>[number], startedAt: string): string {
  const { total, failed, error, skipped } = summary;
  const time = seconds(results.reduce((sum, result) => sum + result.durationMs, 0));
  const counts = `tests="${total}" failures="${failed}" errors="${error}" skipped="${skipped}"`;
  const origin = `timestamp=${quoted(startedAt)}${inFile(fileOf(results))}`;
  return `  <testsuite name=${quoted(title ? `${id}: ${title}` : id)} ${counts} time=${time} ${origin}>
${results.map(testCase).join('')}  </testsuite>\n`;
}

function testCase(result: TestResult): string {
  const { key, name, requirement, durationMs } = result;
  // Names may repeat, and CI systems merge cases of one name; keys do not.
  const label = name === key ? key : `${key}: ${name}`;
  const opening = `    <testcase name=${quoted(label)} classname=${quoted(requirement)}${inFile(fileOf([result]))} time=${seconds(durationMs)}`;
  const inner = outcome(result);
  return inner ? `${opening}>\n      ${inner}\n    </testcase>\n` : `${opening}/>\n`;
}

function outcome(result: TestResult): string | undefined {
  const { verdict, flaky, failure } = result;
  if (verdict === 'passed' && !flaky) return undefined;
  const message = `message=${quoted(reasonOf(result))}`;
  if (verdict === 'skipped') return `<skipped ${message}/>`;
  const element = verdict === 'passed' ? 'flakyFailure' : verdict === 'failed' ? 'failure' : 'error';
  const type = quoted(failure?.classification ?? 'unknown');
  return `<${element} type=${type} ${message}>${escapeMarkup(failureText(result))}</${element}>`;
}
