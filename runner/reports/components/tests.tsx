import type { ComponentChildren } from 'preact';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { TestResult, Verdict } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../../manifest-schema/values/duration.ts';
import { groupBy } from '../grouping.ts';
import { visible } from '../plain-text.ts';
import { type Filter, readFilter } from './filter.ts';
import { Counts, Mark, type Summary } from './marks.tsx';

/** What a row needs of a test. */
export interface Listed {
  key: string;
  name: string;
  requirement: string;
  kind: string;
  verdict: Verdict;
  flaky?: boolean;
  message?: string;
}

const urgency = ({ verdict, flaky }: Listed) => (isRed(verdict) ? 0 : flaky ? 1 : 2);

/** Tests under their requirements, with failures first at both levels and otherwise in the given order. */
export const byRequirement = <T extends Listed>(tests: T[]) =>
  [...groupBy(tests, (test) => test.requirement)]
    .map(([id, group]) => ({ id, tests: group.sort((a, b) => urgency(a) - urgency(b)) }))
    .sort((a, b) => urgency(a.tests[0] as T) - urgency(b.tests[0] as T));

interface RequirementProps {
  id: string;
  title?: string;
  summary: Summary;
  /** Buttons that act on the requirement as a whole. */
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
      <Counts summary={summary} />
      {actions && <div class="actions">{actions}</div>}
    </header>
    {children}
  </section>
);

interface RowProps {
  test: Listed;
  /** The right-hand side of the row. */
  measures: ComponentChildren;
  /** What the row opens to. Without it, the row is only a line. */
  children?: ComponentChildren;
  open?: boolean;
  onToggle?: (open: boolean) => void;
}

export const anchorOf = (key: string) => `test-${encodeURIComponent(key.toWellFormed())}`;

export function TestRow({ test, measures, children, open, onToggle }: RowProps) {
  const { key, name, kind, verdict, flaky, message } = test;
  const line = (
    <>
      <Mark of={flaky && verdict === 'passed' ? 'flaky' : verdict} />
      <span class="name">
        {`${visible(name)}\u2002`}
        <small>{`${visible(key)} · ${kind}${flaky ? ' · flaky' : ''} `}</small>
      </span>
      {measures}
      {message && <span class="message">{` ${visible(message)}`}</span>}
    </>
  );
  const identity = { id: anchorOf(key), 'data-verdict': verdict, 'data-kind': kind };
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

const groups = { all: 'All', failing: 'Failing', passed: 'Passed', skipped: 'Skipped' };

/** Without `onFilter` it stays hidden until the page's script takes it up. */
export function Filters({ tests, onFilter }: { tests: Listed[]; onFilter?: (filter: Filter) => void }) {
  const kinds = [...new Set(tests.map((test) => test.kind))].sort();
  return (
    <form
      class="filters"
      aria-label="Filters"
      hidden={!onFilter}
      onInput={(event) => onFilter?.(readFilter(event.currentTarget))}
      onSubmit={(event) => event.preventDefault()}
    >
      <input type="search" name="search" placeholder="Search tests" aria-label="Search tests" autocomplete="off" />
      <fieldset aria-label="Verdict">
        {Object.entries(groups).map(([value, label]) => (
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
