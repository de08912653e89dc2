import { verdicts } from '../../manifest-schema/vocabulary.ts';
import { stateWord } from '../health/summary.ts';
import type { TestStatus } from '../health/types.ts';
import { stateOf } from '../reports/components/tests.tsx';
import type { ProjectWithTests } from './project-states.ts';

type Sample = [value: number | boolean, labels?: Record<string, string>];
const seconds = (time: string) => Date.parse(time) / 1000;
const labelsOf = ({ key, requirement }: TestStatus) => ({ key, requirement });

const gauges: [name: string, help: string, samples: (project: ProjectWithTests) => Sample[]][] = [
  [
    'green',
    '1 if the health is green, and neither crashed nor stale.',
    (project) => [[stateWord(project) === 'green']],
  ],
  [
    'health',
    '1 for the current health, and 0 for the other states.',
    ({ health }) => ['green', 'red', 'none'].map((state) => [state === health, { state }]),
  ],
  ['crashed', '1 if a run left tests without verdicts, until they have some.', ({ crashed }) => [[crashed]]],
  ['stale', '1 if a test is unchecked, the watchdog is silent or the store has failed.', ({ stale }) => [[stale]]],
  [
    'tests',
    'Tests by their newest verdict, or as unchecked.',
    ({ counts }) => [...verdicts, 'unchecked' as const].map((verdict) => [counts[verdict], { verdict }]),
  ],
  [
    'test_verdict',
    '1 for each test, labelled with its newest verdict, or as unchecked.',
    ({ tests }) => tests.map((test) => [1, { ...labelsOf(test), verdict: stateOf(test) }]),
  ],
  [
    'test_duration_seconds',
    "How long each test's newest verdict took.",
    ({ tests }) =>
      tests.flatMap((test): Sample[] =>
        test.durationMs === undefined ? [] : [[test.durationMs / 1000, labelsOf(test)]],
      ),
  ],
  [
    'last_run_timestamp_seconds',
    'When the latest run finished.',
    ({ latestRun: run }) => (run ? [[seconds(run.finishedAt)]] : []),
  ],
  [
    'last_run_duration_seconds',
    'How long the latest run took.',
    ({ latestRun: run }) => (run ? [[(Date.parse(run.finishedAt) - Date.parse(run.startedAt)) / 1000]] : []),
  ],
  ['active_runs', 'Runs that are queued or going on.', ({ activeRuns }) => [[activeRuns.length]]],
  ['undelivered_alerts', 'Alerts that a channel has not taken.', ({ undeliveredAlerts }) => [[undeliveredAlerts]]],
  [
    'alerts_off',
    '1 if a channel will hear nothing, as its variable is unset.',
    ({ alertsOff }) => [[alertsOff !== undefined]],
  ],
  [
    'store_failed',
    '1 if this server cannot read or write its store.',
    ({ storeFailure }) => [[storeFailure !== undefined]],
  ],
  ['invalid_edit', '1 if an edit is invalid, and so not in force.', ({ invalidEdit }) => [[invalidEdit !== undefined]]],
];

const quoted = (text: string) => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;

export function metricsText(projects: ProjectWithTests[]): string {
  const lines = gauges.flatMap(([name, help, samplesOf]) => [
    `# HELP verdict_${name} ${help}`,
    `# TYPE verdict_${name} gauge`,
    ...projects.flatMap((summary) =>
      samplesOf(summary).map(([value, own]) => {
        const labels = Object.entries({ project: summary.project, environment: summary.environment, ...own });
        return `verdict_${name}{${labels.map(([label, text]) => `${label}=${quoted(text)}`).join()}} ${Number(value)}`;
      }),
    ),
  ]);
  return `${lines.join('\n')}\n`;
}
