import type { ComponentChildren } from 'preact';
import type { Results, Verdict } from '../../../manifest-schema/types.ts';
import { verdicts } from '../../../manifest-schema/vocabulary.ts';
import type { Tone } from '../standing.ts';
import { countText } from './text.ts';

export type Summary = Results['summary'];

/** A shape as well as a colour, so that it reads without telling red from green. */
export const Mark = ({ of }: { of: Verdict | Tone | 'flaky' }) => (
  <span class={`mark ${of}`} role="img" aria-label={of} />
);

export const Tag = ({ tone = 'grey', children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`tag ${tone}`}>{children}</span>
);

const nounOf = (verdict: Verdict, count: number) => (verdict === 'error' && count !== 1 ? 'errors' : verdict);

/** The verdicts that occur, each with its count. */
export const Counts = ({ summary }: { summary: Summary }) => (
  <span class="counts">
    {verdicts
      .filter((verdict) => summary[verdict] > 0)
      .map((verdict) => (
        <span key={verdict} class={verdict}>
          {`${countText(summary[verdict])} ${nounOf(verdict, summary[verdict])} `}
        </span>
      ))}
  </span>
);

/** Every verdict's count, large enough to read across a room. */
export const Tally = ({ summary }: { summary: Summary }) => (
  <dl class="tally">
    {verdicts.map((verdict) => (
      <div key={verdict} class={summary[verdict] > 0 ? verdict : 'zero'}>
        <dt>{nounOf(verdict, summary[verdict])}</dt>
        <dd>{countText(summary[verdict])}</dd>
      </div>
    ))}
  </dl>
);
