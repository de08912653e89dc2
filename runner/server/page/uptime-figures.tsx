/** The parts that the Status page's uptime and the public page share. They need no script. */
import { shareOf, type Times, type Uptime } from '../../uptime/types.ts';

/** Rounded down, so that only a window with no downtime reads 100%. */
export function shareText(times: Times): string {
  const { upMs, downMs } = times;
  return shareOf(times) === null ? 'No data' : `${Math.floor((10_000 * upMs) / (upMs + downMs)) / 100}%`;
}

const units = [
  ['d', 86_400, 'h', 3600],
  ['h', 3600, 'min', 60],
  ['min', 60, 's', 1],
] as const;

/** A length of time in its two largest units. */
export function lengthText(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  const unit = units.find(([, size]) => seconds >= size);
  if (!unit) return `${seconds} s`;
  const [name, size, smallName, smallSize] = unit;
  const rest = Math.floor((seconds % size) / smallSize);
  return `${Math.floor(seconds / size)} ${name}${rest ? ` ${rest} ${smallName}` : ''}`;
}

const lossesOf = ({ downMs, uncheckedMs }: Times) => [
  ...(downMs > 0 ? [`${lengthText(downMs)} down`] : []),
  ...(uncheckedMs > 0 ? [`${lengthText(uncheckedMs)} not checked`] : []),
];

export const Share = ({ of }: { of: Times }) => (
  <span class="share">
    <b>{shareText(of)}</b> <small>{lossesOf(of).join(' · ') || 'checked throughout'}</small>
  </span>
);

/** In percent of a bar, so that a short outage can be seen. */
const leastDown = 20;

/** A bar a day, filled as far as the day was checked. Downtime hangs below the line, so it reads without its colour. */
export function DayBars({ days }: Pick<Uptime, 'days'>) {
  const downDays = days.filter(({ downMs }) => downMs > 0).length;
  const width = 100 / days.length;
  return (
    <svg
      class="days"
      viewBox="0 0 100 150"
      preserveAspectRatio="none"
      role="img"
      aria-label={`Down on ${downDays} of ${days.length} days`}
    >
      {days.map((day, index) => {
        const { date, upMs, downMs, uncheckedMs } = day;
        const percent = (ms: number) => Math.round((100 * ms) / (upMs + downMs + uncheckedMs));
        const column = { x: (index * width).toFixed(2), width: (width - Math.min(0.22 * width, 0.6)).toFixed(2) };
        const [up, down] = [percent(upMs), percent(downMs)];
        return (
          <g key={date}>
            <title>{[`${date}: ${shareText(day)}`, ...lossesOf(day)].join(', ')}</title>
            <rect {...column} height="100" class="vacant" />
            {upMs > 0 && <rect {...column} y={100 - down - Math.max(up, 3)} height={Math.max(up, 3)} class="green" />}
            {downMs > 0 && <rect {...column} y={100 - down} height={down + leastDown + 0.25 * down} class="red" />}
          </g>
        );
      })}
    </svg>
  );
}

export const Legend = () => (
  <p class="legend">
    <span class="green">Up</span> <span class="red">Down, reaching below the bar</span> <span>Not checked</span>
    <small>A bar is a day in UTC. A share is of the time that was checked.</small>
  </p>
);
