import { isRed } from '../../manifest-schema/summary.ts';
import type { Results, SourcePlace, TestResult } from '../../manifest-schema/types.ts';
import { version } from '../../package.json';
import { exit } from '../health/exit-code.ts';
import { stringifyJson } from '../values/json.ts';
import { visible } from '../values/plain-text.ts';
import { hasBundle, headlineOf, reasonOf } from './headline.ts';
import { pageNotes } from './page-notes.ts';

/** SARIF 2.1.0: a rule and a result for each test that failed, errored or was flaky. */
export function renderSarif(document: Results): string {
  const { project, environment, runId, revision, summary } = document;
  const { code, why, needsReason } = headlineOf(document);
  const findings = document.results.filter(hasBundle);
  const rules = findings.map(({ key, name, requirement }) => ({
    id: key,
    shortDescription: { text: visible(name || key) },
    properties: { tags: [requirement] },
  }));
  const results: object[] = findings.map(finding);
  const notice = { level: 'error', message: message(`The run is not green: ${why}`) };
  // Viewers show results and seldom the invocation, so an empty list would read as clean.
  if (needsReason && document.health !== 'red')
    results.push({ ruleId: '(run)', ...notice, locations: anyPlace(document) });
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

function finding(result: TestResult, ruleIndex: number) {
  const { key, name, requirement, verdict, failure, source } = result;
  return {
    ruleId: key,
    ruleIndex,
    level: isRed(verdict) ? 'error' : 'warning',
    message: message(`${name}: ${reasonOf(result)}`, ...pageNotes(result)),
    locations: source && [location(source)],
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

function anyPlace({ results }: Results) {
  const source = results.find((result) => result.source)?.source;
  return source && [location(source)];
}

function location({ file, line, column }: SourcePlace) {
  const path = file.toWellFormed().replaceAll('\\', '/').split('/').map(encodeURIComponent).join('/');
  const uri = path.replace(/^\//, 'file:///').replace(/^([a-z])%3A\//i, 'file:///$1:/');
  const region = { startLine: Math.max(1, line), startColumn: Math.max(1, column) };
  return { physicalLocation: { artifactLocation: { uri }, region } };
}
