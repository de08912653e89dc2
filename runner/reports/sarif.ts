import { isRed } from '../../manifest-schema/summary.ts';
import type { Results, SourcePlace, TestResult } from '../../manifest-schema/types.ts';
import { version } from '../../package.json';
import { exit } from '../health/exit-code.ts';
import { stringifyJson } from '../values/json.ts';
import { visible } from '../values/plain-text.ts';
import { shortened } from '../values/shorten.ts';
import { fileOf, hasBundle, headlineOf, reasonOf } from './headline.ts';
import { pageNotes } from './page-notes.ts';

type Place = Pick<SourcePlace, 'file' | 'line' | 'column'>;

const runRule = {
  id: '(run)',
  shortDescription: { text: 'The run is green' },
  fullDescription: { text: 'The run is complete, and its skips and flaky passes are within what it allows.' },
  help: { text: 'No test failed, but the run is not green. The message says why.' },
  properties: { tags: [] as string[] },
};

/** SARIF 2.1.0: a rule and a result for each test that failed, errored or was flaky. */
export function renderSarif(document: Results): string {
  const { project, environment, runId, revision, summary } = document;
  const { code, why, needsReason } = headlineOf(document);
  const findings = document.results.filter(hasBundle);
  const rules = findings.map(ruleOf);
  // GitHub refuses the whole file if one result has no location.
  const topOf = (tests: TestResult[]) => ({ file: fileOf(tests) ?? 'verdict.yaml', line: 1, column: 1 });
  const results: object[] = findings.map((result, index) => finding(result, index, result.source ?? topOf([result])));
  const notice = { level: 'error', message: message(`The run is not green: ${why}`) };
  // Viewers show results and seldom the invocation, so an empty list would read as clean.
  if (needsReason && document.health !== 'red') {
    results.push({
      ruleId: runRule.id,
      ruleIndex: rules.length,
      ...notice,
      locations: [location(topOf(document.results))],
    });
    rules.push(runRule);
  }
  const run = {
    tool: { driver: { name: 'Verdict', version, rules } },
    automationDetails: { id: `verdict/${project}/${environment}/${runId}` },
    invocations: [
      {
        executionSuccessful: code === exit.green || code === exit.red,
        exitCode: code,
        startTimeUtc: new Date(document.startedAt).toISOString(),
        endTimeUtc: new Date(document.finishedAt).toISOString(),
        toolExecutionNotifications: needsReason ? [notice] : [],
      },
    ],
    columnKind: 'utf16CodeUnits',
    results,
    properties: { project, environment, revision, summary },
  };
  return `${stringifyJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }, 1)}\n`;
}

function ruleOf({ key, name, requirement, failure }: TestResult) {
  return {
    id: key,
    shortDescription: description(name || key),
    fullDescription: description(`The test ${key} checks the requirement ${requirement}: ${name}`),
    help: message(failure ? `Run it again with: ${failure.rerun}` : `Run the test ${key} again to see why.`),
    properties: { tags: [requirement] },
  };
}

/** GitHub takes about a thousand characters. */
const description = (whole: string) => ({ text: shortened(visible(whole), 1000) });

function finding(result: TestResult, ruleIndex: number, place: Place) {
  const { key, name, requirement, verdict, failure } = result;
  return {
    ruleId: key,
    ruleIndex,
    level: isRed(verdict) ? 'error' : 'warning',
    message: message(`${name}: ${reasonOf(result)}`, ...pageNotes(result)),
    locations: [location(place)],
    partialFingerprints: { 'verdictTestKey/v1': key },
    properties: { requirement, verdict, classification: failure?.classification, rerun: failure?.rerun },
  };
}

/** In a message, `[text](target)` is a link. */
const message = (...lines: string[]) => ({
  text: lines
    .map((line) => visible(line))
    .join('\n')
    .replaceAll('](', '\\]('),
});

function location({ file, line, column }: Place) {
  const path = file.toWellFormed().replaceAll('\\', '/').split('/').map(encodeURIComponent).join('/');
  const uri = path.replace(/^\//, 'file:///').replace(/^([a-z])%3A\//i, 'file:///$1:/');
  const region = { startLine: Math.max(1, line), startColumn: Math.max(1, column) };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}
