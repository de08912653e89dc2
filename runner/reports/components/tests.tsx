import type { ComponentChildren } from 'preact';
import type { TestResult } from '../../../manifest-schema/types.ts';
import type { TestNames } from '../../health/types.ts';
import { formatDuration } from '../../values/duration.ts';
import { groupBy } from '../../values/grouping.ts';
import { visible } from '../../values/plain-text.ts';
import { anchorOf } from './anchor.ts';
import { type Filter, readFilter } from './filter.ts';
import { CountList, type State, StatusIcon, type Summary } from './marks.tsx';

export interface Listed
  extends TestNames,
    Pick<TestResult, 'verdict' | 'flaky' | 'message' | 'unexpected' | 'shortened'> {
  /** Why it has no valid pass. */
  unchecked?: string;
}

/** An expired pass is never shown, counted or filtered as a pass. */
export const stateOf = ({ verdict, unchecked }: Listed): State => (unchecked ? 'unchecked' : verdict);

export function countStates(tests: Listed[]): Summary {
  const summary = { total: tests.length, passed: 0, failed: 0, error: 0, skipped: 0, unchecked: 0 };
  for (const test of tests) summary[stateOf(test)]++;
  return summary;
}

function lookOf(test: Listed) {
  const state = stateOf(test);
  if (state === 'skipped' && test.unexpected) return 'unexpected';
  return state === 'passed' && test.flaky ? 'flaky' : state;
}

const urgencies = { failed: 0, error: 0, unchecked: 1, unexpected: 1, flaky: 2, passed: 3, skipped: 3 };
const urgency = (test: Listed) => urgencies[lookOf(test)];

export function remarkOf(test: Listed): string | undefined {
  if (test.unchecked) return `Unchecked: ${test.unchecked}`;
  return lookOf(test) === 'unexpected'
    ? `Skipped unexpectedly: ${test.message ?? 'no reason was given'}`
    : test.message;
}

/** Tests under their requirements, the most urgent first at both levels and otherwise in the given order. */
export const byRequirement = <T extends Listed>(tests: T[]) =>
  [...groupBy(tests, (test) => test.requirement)]
    .map(([id, group]) => ({ id, tests: group.sort((a, b) => urgency(a) - urgency(b)) }))
    .sort((a, b) => urgency(a.tests[0] as T) - urgency(b.tests[0] as T));

interface RequirementProps {
  id: string;
  title?: string;
  summary: Summary;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export const RequirementCard = ({ id, title, summary, actions, children }: RequirementProps) => (
  <section class="card requirement">
    <header>
      <h3>
        <span class="id">{`${visible(id)} `}</span>
        {title && visible(title)}
      </h3>
      <CountList summary={summary} />
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </section>
);

interface RowProps {
  test: Listed;
  measures: ComponentChildren;
  action?: ComponentChildren;
  note?: ComponentChildren;
  /** What the row opens to. Without it, the row is only a line. */
  children?: ComponentChildren;
  open?: boolean;
  onToggle?: (open: boolean) => void;
}

export function TestRow({ test, measures, action, note, children, open, onToggle }: RowProps) {
  const { key, name, kind, flaky, shortened } = test;
  const remark = remarkOf(test);
  const line = (
    <>
      <StatusIcon of={lookOf(test)} />
      <span class="name">
        {`${visible(name)}\u2002`}
        <small>{`${visible(key)} · ${kind}${flaky ? ' · flaky' : ''}${shortened ? ' · shortened' : ''} `}</small>
      </span>
      {measures}
      {remark && <span class="message">{` ${visible(remark)}`}</span>}
      {note && <small class="note">{note}</small>}
      {action}
    </>
  );
  const identity = { id: anchorOf(key), 'data-verdict': stateOf(test), 'data-kind': kind };
  if (!children && !onToggle) {
    return (
      <div class="test line" {...identity}>
        {line}
      </div>
    );
  }
  return (
    <details
      class="test"
      {...identity}
      open={open}
      onToggle={onToggle && ((event) => onToggle(event.currentTarget.open))}
    >
      <summary class="line">{line}</summary>
      {children}
    </details>
  );
}

export const Duration = ({ result: { verdict, durationMs } }: { result: TestResult }) =>
  verdict !== 'skipped' && <span class="measure">{formatDuration(durationMs)}</span>;

const groups = { all: 'All', failing: 'Failing', unchecked: 'Unchecked', passed: 'Passed', skipped: 'Skipped' };

interface FiltersProps {
  tests: Listed[];
  /** True for a project's tests, false for a run's. */
  mayBeUnchecked?: boolean;
  onFilter?: (filter: Filter) => void;
}

/** Without `onFilter` the form is hidden until the static page's script enables it. */
export function Filters({ tests, mayBeUnchecked, onFilter }: FiltersProps) {
  const offered = Object.entries(groups).filter(([value]) => mayBeUnchecked || value !== 'unchecked');
  const kinds = [...new Set(tests.map((test) => test.kind))].sort();
  return (
    <form
      class="filters"
      aria-label="Filters"
      // On reload a browser would restore the fields, but not the filtered list.
      autocomplete="off"
      hidden={!onFilter}
      onInput={(event) => onFilter?.(readFilter(event.currentTarget))}
      onSubmit={(event) => event.preventDefault()}
    >
      <input type="search" name="search" placeholder="Search tests" aria-label="Search tests" />
      <fieldset aria-label="Verdict">
        {offered.map(([value, label]) => (
          <label key={value}>
            <input type="radio" name="show" value={value} defaultChecked={value === 'all'} />
            {label}
          </label>
        ))}
      </fieldset>
      <select name="kind" aria-label="Kind">
        <option value="">Every kind</option>
        {kinds.map((kind) => (
          <option key={kind}>{kind}</option>
        ))}
      </select>
    </form>
  );
}
