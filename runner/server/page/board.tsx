import type { ComponentChildren } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { summarize } from '../../../manifest-schema/summary.ts';
import { isUnfiltered, matches, noFilter } from '../../reports/components/filter.ts';
import { Empty } from '../../reports/components/layout.tsx';
import { byRequirement, Filters, type Listed, RequirementCard } from '../../reports/components/tests.tsx';
import { countText } from '../../reports/components/text.ts';

/** The first rows are drawn at once, and the rest a batch at a time, so that the page answers throughout. */
const rows = { first: 60, batch: 250, unasked: 2000 };

interface BoardProps<T> {
  tests: T[];
  /** By id. A requirement with no test is shown too. */
  titles: Map<string, string>;
  row: (test: T) => ComponentChildren;
  /** What goes under a requirement's rows. */
  footer?: (tests: T[]) => ComponentChildren;
  /** The buttons in a requirement's header. */
  actions?: (requirement: string) => ComponentChildren;
}

/** Tests under their requirements, with search and filters. */
export function Board<T extends Listed>({ tests, titles, row, footer, actions }: BoardProps<T>) {
  const [filter, setFilter] = useState(noFilter);
  const [drawn, setDrawn] = useState(rows.first);
  const [allowed, setAllowed] = useState(rows.unasked);
  const groups = useMemo(() => {
    const all = byRequirement(tests);
    const tested = new Set(all.map(({ id }) => id));
    for (const id of titles.keys()) if (!tested.has(id)) all.push({ id, tests: [] });
    const textOf = (test: T) =>
      [test.requirement, titles.get(test.requirement), test.name, test.key, test.message].join(' ');
    return all
      .map((group) => ({
        ...group,
        summary: summarize(group.tests).summary,
        found: group.tests.filter((test) => matches(filter, test, () => textOf(test))),
      }))
      .filter(({ found }) => found.length > 0 || isUnfiltered(filter));
  }, [tests, titles, filter]);
  const total = groups.reduce((sum, { found }) => sum + found.length, 0);
  useEffect(() => {
    if (drawn >= Math.min(total, allowed)) return;
    const timer = setTimeout(() => setDrawn(Math.min(drawn + rows.batch, allowed)), 30);
    return () => clearTimeout(timer);
  }, [drawn, total, allowed]);

  let left = drawn;
  return (
    <div class={`stack ${total > rows.batch ? 'long' : ''}`}>
      {tests.length > 0 && (
        <Filters
          tests={tests}
          onFilter={(next) => {
            setFilter(next);
            setDrawn(rows.first);
          }}
        />
      )}
      {groups.map(({ id, found, summary }) => {
        const shown = found.slice(0, left);
        left -= shown.length;
        if (shown.length === 0 && total > drawn) return null;
        return (
          <RequirementCard key={id} id={id} title={titles.get(id)} summary={summary} actions={actions?.(id)}>
            {found.length > 0 ? shown.map(row) : <Empty>No test covers this requirement.</Empty>}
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
