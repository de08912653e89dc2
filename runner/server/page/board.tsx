import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { isUnfiltered, matches, noFilter } from '../../reports/components/filter.ts';
import { Empty } from '../../reports/components/layout.tsx';
import {
  byRequirement,
  countStates,
  Filters,
  type Listed,
  RequirementCard,
  remarkOf,
  stateOf,
} from '../../reports/components/tests.tsx';
import { countText } from '../../reports/components/text.ts';

/** The first rows are drawn at once, and the rest a batch at a time, so that the page answers throughout. */
const rows = { first: 60, batch: 250, unasked: 2000 };

interface BoardProps<T> {
  tests: T[];
  /** By id. A requirement with no test is shown too. */
  titles: Map<string, string>;
  row: (test: T) => ComponentChildren;
  footer?: (tests: T[]) => ComponentChildren;
  actions?: (requirement: string) => ComponentChildren;
  /** The keys of newly added tests, or of the one that a link names. They are highlighted, and shown whatever the filter. */
  marked?: string[];
  mayBeUnchecked?: boolean;
}

export function Board<T extends Listed>({
  tests,
  titles,
  row,
  footer,
  actions,
  marked,
  mayBeUnchecked,
}: BoardProps<T>) {
  const [filter, setFilter] = useState(noFilter);
  const [drawn, setDrawn] = useState(rows.first);
  const [allowed, setAllowed] = useState(rows.unasked);
  const isMarked = ({ key }: T) => marked?.includes(key);
  const groups = useMemo(() => {
    const all = byRequirement(tests);
    const tested = new Set(all.map(({ id }) => id));
    for (const id of titles.keys()) if (!tested.has(id)) all.push({ id, tests: [] });
    const textOf = (test: T) =>
      [test.requirement, titles.get(test.requirement), test.name, test.key, remarkOf(test)].join(' ');
    const isFound = (test: T) => matches(filter, { verdict: stateOf(test), kind: test.kind }, () => textOf(test));
    return all
      .map((group) => ({
        ...group,
        summary: countStates(group.tests),
        found: group.tests.filter((test) => isMarked(test) || isFound(test)),
      }))
      .filter(({ found }) => found.length > 0 || isUnfiltered(filter));
  }, [tests, titles, filter, marked]);
  const total = groups.reduce((sum, { found }) => sum + found.length, 0);
  useEffect(() => {
    if (drawn >= Math.min(total, allowed)) return;
    const timer = setTimeout(() => setDrawn(Math.min(drawn + rows.batch, allowed)), 30);
    return () => clearTimeout(timer);
  }, [drawn, total, allowed]);
  // A new test's row appears only after the next status load, so keep trying to focus it until then.
  const visited = useRef<string[] | undefined>(undefined);
  useEffect(() => {
    const first = visited.current !== marked && document.querySelector<HTMLElement>('.fresh');
    if (!first) return;
    visited.current = marked;
    first.focus();
    first.scrollIntoView({ block: 'center' });
  }, [tests, marked]);
  const drawRow = (test: T) =>
    isMarked(test) ? (
      <div key={test.key} class="fresh" tabIndex={-1}>
        {row(test)}
      </div>
    ) : (
      row(test)
    );

  let left = drawn;
  return (
    <div class={`stack ${total > rows.batch ? 'long' : ''}`}>
      {tests.length > 0 && (
        <Filters
          tests={tests}
          mayBeUnchecked={mayBeUnchecked}
          onFilter={(next) => {
            setFilter(next);
            setDrawn(rows.first);
          }}
        />
      )}
      {groups.map(({ id, found, summary }) => {
        const shown = found.filter((test, index) => index < left || isMarked(test));
        left -= shown.length;
        if (shown.length === 0 && total > drawn) return null;
        return (
          <RequirementCard key={id} id={id} title={titles.get(id)} summary={summary} actions={actions?.(id)}>
            {found.length > 0 ? shown.map(drawRow) : <Empty>No test covers this requirement.</Empty>}
            {footer?.(shown)}
          </RequirementCard>
        );
      })}
      {groups.length === 0 && <Empty>{tests.length > 0 ? 'No test matches.' : 'There are no tests yet.'}</Empty>}
      {total > allowed && (
        <button type="button" onClick={() => setAllowed(allowed + rows.unasked)}>
          Show more of the {countText(total)} tests
        </button>
      )}
    </div>
  );
}
