import type { ComponentChildren } from 'preact';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { AssertionResult, Failure, SourcePlace, StepResult, TestResult } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { plural, visible } from '../../values/plain-text.ts';
import { typeOf } from '../../values/values.ts';
import { changeLines } from '../changes.ts';
import { differences } from '../difference.ts';
import { ClassificationTag } from './classification.tsx';
import { EvidenceOf, type EvidenceSource } from './evidence.tsx';
import { StatusIcon } from './marks.tsx';
import { PageNotes } from './page-notes.tsx';
import { jsonText, visibleLines } from './text.ts';

interface BundleProps {
  result: TestResult;
  sourceOf: EvidenceSource;
  /** In place of the classification that the result was recorded with. */
  diagnosis?: ComponentChildren;
  children?: ComponentChildren;
}

/** A result's details, including its failure bundle. */
export function Bundle({ result, sourceOf, diagnosis, children }: BundleProps) {
  const { failure, assertions = [], source, message, subject } = result;
  const failing = assertions.filter((assertion) => !assertion.passed);
  const holding = assertions.filter((assertion) => assertion.passed);
  const hasOwnValues = failing.length === 0 && (failure?.expected !== undefined || failure?.actual !== undefined);
  return (
    <div class="bundle">
      {(failure || diagnosis) && (
        <div class="diagnosis">
          {failure?.call && <code>{visible(failure.call)}</code>}
          {diagnosis ?? (failure && <Diagnosis failure={failure} />)}
        </div>
      )}
      {result.shortened && <p class="place">This result is shortened: its run had no room to record all of it.</p>}
      {message && failing.length === 0 && <pre class="reason">{visibleLines(message)}</pre>}
      <PageNotes result={result} />
      {failing.length === 0 && source && <Place source={source} />}
      {result.row && <Place source={result.row} />}
      {failing.map((assertion, index) => (
        <FailingAssertion key={index} assertion={assertion} />
      ))}
      {hasOwnValues && <Comparison expected={failure?.expected} actual={failure?.actual} />}
      <Steps steps={result.steps ?? []} inner={innerSteps(result)} />
      <EvidenceOf evidence={result.evidence} sourceOf={sourceOf} />
      {failure?.rerun && (
        <p class="command">
          <span>Run it again </span>
          <code>{visible(failure.rerun)}</code>
        </p>
      )}
      <div class="folds">
        <Details title="Request" value={failure?.request} />
        <Details title="Response" value={failure?.response ?? subject} />
        <Details title="curl" value={failure?.curl} />
        <Details title="Console" value={failure?.page?.console.join('\n')} />
        <Details title="Failed requests" value={failure?.page?.failedRequests.join('\n')} />
        <Details title="Visible text" value={failure?.page && `${failure.page.url}\n\n${failure.page.text}`} />
        <Details title="ARIA snapshot" value={failure?.page?.aria} />
        <Details title="Markup" value={failure?.page?.html} />
        <Details title={`${plural(holding.length, 'assertion')} held`} value={holding.map(assertionText).join('\n')} />
        <Details title="What changed" value={failure?.changes && changeLines(failure.changes).join('\n')} />
        <Details title="Files likely at fault" value={failure?.paths?.join('\n')} />
        <Details title="Next steps" value={failure?.nextSteps?.join('\n')} />
      </div>
      {children}
    </div>
  );
}

const assertionText = ({ path, op, value, each }: AssertionResult) =>
  `${each ? 'each of ' : ''}${path} ${op}${value === undefined ? '' : ` ${jsonText(value)}`}`;

/** A browser test's failing step and its neighbours. In a flow, these may be the flow's own steps, shown already. */
function innerSteps({ failure, steps = [] }: TestResult): StepResult[] {
  const step = failure?.step;
  if (!step || steps.some(({ index, name }) => index === step.index && name === step.name)) return [];
  return [step, ...(failure.neighbours ?? [])].sort((a, b) => a.index - b.index);
}

export const Diagnosis = ({ failure: { classification, confidence, evidence = [] } }: { failure: Failure }) => (
  <p>
    <ClassificationTag of={classification} />
    {` ${visible(evidence.join('; '))} (${confidence} confidence)`}
  </p>
);

const Place = ({ source: { file, line, column, text } }: { source: SourcePlace }) => (
  <p class="place">
    <span>{`${visible(file)}:${line}:${column} `}</span>
    {text && <code>{visible(text.trim())}</code>}
  </p>
);

function FailingAssertion({ assertion }: { assertion: AssertionResult }) {
  const { path, op, value, actual, each, message, source } = assertion;
  const isEquality = op === 'equals' && !each;
  const parts = isEquality ? differences(value, actual).filter((part) => part.at) : [];
  return (
    <div class="assertion">
      <p class="reason">{visible(message ?? assertionText(assertion))}</p>
      {source && <Place source={source} />}
      <Comparison expected={value} actual={actual} op={isEquality ? undefined : `${each ? 'each ' : ''}${op}`} />
      {parts.length > 0 && (
        <p class="place">
          <span>Differs at </span>
          <code>{visible(parts.map((part) => path + part.at).join(', '))}</code>
        </p>
      )}
    </div>
  );
}

const Comparison = ({ expected, actual, op }: { expected: unknown; actual: unknown; op?: string }) => (
  <dl class="comparison">
    <div class="expected">
      <dt>
        Expected <small>{op ? visible(op) : typeOf(expected)}</small>
      </dt>
      <dd>
        <pre>{expected === undefined ? visible(op ?? 'absent') : jsonText(expected)}</pre>
      </dd>
    </div>
    <div class="actual">
      <dt>
        Actual <small>{typeOf(actual)}</small>
      </dt>
      <dd>
        <pre>{actual === undefined ? 'absent' : jsonText(actual)}</pre>
      </dd>
    </div>
  </dl>
);

/** `inner` are the browser steps around the one that failed: in a flow, they go under its first red step. */
function Steps({ steps, inner = [] }: { steps: StepResult[]; inner?: StepResult[] }) {
  if (steps.length === 0) return inner.length > 0 && <Steps steps={inner} />;
  const parent = inner.length > 0 && steps.find(({ verdict }) => isRed(verdict));
  return (
    <ol class="steps" aria-label="Steps">
      {steps.map((step) => (
        <li key={step.index}>
          <StatusIcon of={step.verdict} />
          <div>
            {`${step.index + 1}. ${visible(step.name)} `}
            {step.verdict !== 'skipped' && step.durationMs !== undefined && (
              <small>{formatDuration(step.durationMs)}</small>
            )}
            {step === parent ? <Steps steps={inner} /> : step.message && <p class="place">{visible(step.message)}</p>}
          </div>
        </li>
      ))}
    </ol>
  );
}

const Details = ({ title, value }: { title: string; value: unknown }) =>
  value !== undefined &&
  value !== '' && (
    <details>
      <summary>{title}</summary>
      <pre>{typeof value === 'string' ? visibleLines(value) : jsonText(value)}</pre>
    </details>
  );
