import type { ComponentChildren } from 'preact';
import type { Results, Verdict } from '../../../manifest-schema/types.ts';
import { verdicts } from '../../../manifest-schema/vocabulary.ts';
import type { Tone } from '../headline.ts';
import { countText } from './text.ts';

/** How a test is counted. Only a project's tests can be unchecked, and not a run's. */
export type State = Verdict | 'unchecked';
export type Summary = Results['summary'] & { unchecked?: number };

/** A shape as well as a colour, so that it reads without telling red from green. */
export const StatusIcon = ({ of }: { of: State | Tone | 'flaky' | 'unexpected' }) => (
  <span class={`mark ${of}`} role="img" aria-label={of} />
);

export const Pill = ({ tone = 'grey', children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`tag ${tone}`}>{children}</span>
);

const countsOf = (summary: Summary) =>
  [...verdicts, 'unchecked' as const].flatMap((state) => {
    const count = summary[state];
    return count === undefined ? [] : { state, count, noun: state === 'error' && count !== 1 ? 'errors' : state };
  });

export const CountList = ({ summary }: { summary: Summary }) => (
  <span class="counts">
    {countsOf(summary)
      .filter(({ count }) => count > 0)
      .map(({ state, count, noun }) => (
        <span key={state} class={state}>
          {`${countText(count)} ${noun} `}
        </span>
      ))}
  </span>
);

/** Every state's count, large enough to read across a room. */
export const Tally = ({ summary }: { summary: Summary }) => (
  <dl class="tally">
    {countsOf(summary).map(({ state, count, noun }) => (
      <div key={state} class={count > 0 ? state : 'zero'}>
        <dt>{noun}</dt>
        <dd>{countText(count)}</dd>
      </div>
    ))}
  </dl>
);
