import type { Verdict } from '../../../manifest-schema/types.ts';
import { formatDuration } from '../../values/duration.ts';

/** Both plots show the oldest first, aligned to the right edge. */
const slots = 20;

/** A test's recent verdicts. Red ones are taller, so that they show without their colour. */
export function VerdictBars({ verdicts }: { verdicts: Verdict[] }) {
  const recent = verdicts.slice(-slots);
  const bars = (wanted: (Verdict | undefined)[], top: number) =>
    Array.from({ length: slots }, (_, slot) =>
      wanted.includes(recent[slot - slots + recent.length]) ? `M${slot * 6} ${top}h4V${20 - top}h-4z` : '',
    ).join('');
  return (
    <svg class="strip" viewBox={`0 0 ${slots * 6} 20`} role="img">
      <title>{`Recent verdicts, oldest first: ${recent.join(', ') || 'none'}`}</title>
      <path class="vacant" d={bars([undefined], 5)} />
      <path class="skipped" d={bars(['skipped'], 8)} />
      <path class="passed" d={bars(['passed'], 5)} />
      <path class="failed" d={bars(['failed', 'error'], 0)} />
    </svg>
  );
}

/** A test's recent durations, on a scale from zero. */
export function DurationPlot({ durations }: { durations: number[] }) {
  const recent = durations.slice(-slots);
  const longest = Math.max(0, ...recent);
  const points = recent.map(
    (ms, index) => `${2 + (slots - recent.length + index) * 4} ${(18 - (16 * ms) / (longest || 1)).toFixed(1)}`,
  );
  return (
    <svg class="plot" viewBox={`0 0 ${slots * 4} 20`} role="img">
      <title>{`Recent durations, up to ${formatDuration(longest)}`}</title>
      {points.length > 0 && <path d={`M${points.join('L')}`} />}
      {points.length > 0 && <path class="newest" d={`M${points.at(-1)}h0`} />}
    </svg>
  );
}
