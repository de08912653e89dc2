import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

/** The server's time. Ages are in minutes, so it moves in coarse steps, and a long list is seldom drawn again. */
export const Clock = createContext(0);
export const coarse = (now: number) => Math.ceil(now / 10_000) * 10_000;

export function spanText(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return 'under a minute';
  if (minutes < 120) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} days`;
}

const local = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
export const localText = (time: string) => local.format(new Date(time));

export function Ago({ time }: { time: string }) {
  const age = useContext(Clock) - Date.parse(time);
  return (
    <time dateTime={time} title={localText(time)}>
      {age < 60_000 ? 'just now' : `${spanText(age)} ago`}
    </time>
  );
}

export const TimeSpan = ({ time }: { time: string }) => spanText(Math.abs(useContext(Clock) - Date.parse(time)));
