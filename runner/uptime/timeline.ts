/** Turns what happened to a test, in order of time, into the moments at which it went up, down or unchecked. */
import { dayMs } from './types.ts';

/**
 * Of events at one moment, a later kind wins. `confirmed` lists the spec that a test's results already had, `excused`
 * is a skip that the environment chose, and `missed` is any other skip, or a crash.
 */
const kinds = ['retired', 'listed', 'confirmed', 'excused', 'passed', 'missed', 'failed'] as const;

export interface TestEvent {
  key: string;
  at: number;
  kind: (typeof kinds)[number];
  /** A verdict's duration. */
  ms?: number;
  /** How long a verdict holds under a watchdog. */
  holdMs?: number;
  /** The spec that was listed. A result has one only if it counts just where that spec was in force. */
  spec?: string;
  reason?: string;
}

export const inOrder = (a: Pick<TestEvent, 'at' | 'kind'>, b: Pick<TestEvent, 'at' | 'kind'>) =>
  a.at - b.at || kinds.indexOf(a.kind) - kinds.indexOf(b.kind);

/** An `absent` test does not count: it is retired, or not this environment's to check. */
export type State = 'up' | 'down' | 'unchecked' | 'absent';
export type Turn = [at: number, state: State, reason?: string];

/** All that the next event needs to know of a test's past. */
export interface Position extends Pick<TestEvent, 'at' | 'kind' | 'holdMs' | 'spec'> {
  turn: Turn;
  retired?: boolean;
  verdictAt?: number;
  /** The latest times between its verdicts. */
  gaps: number[];
}

const gapsKept = 7;
const longestSpacingMs = 2 * dayMs;
const assumedSpacingMs = 60_000;
const spacingsHeld = 3;

export const startOf = ({ at, kind }: TestEvent): Position => ({ at, kind, turn: [at, 'absent'], gaps: [] });

/** The turn that a test takes by a time if nothing more happens to it. */
export function lapseBefore({ turn: [, state], verdictAt, holdMs, gaps }: Position, time: number): Turn | undefined {
  if (verdictAt === undefined || (state !== 'up' && state !== 'down')) return undefined;
  const spacing = () => gaps.toSorted((a, b) => a - b)[(gaps.length - 1) >> 1] ?? assumedSpacingMs;
  const end = verdictAt + (holdMs ?? spacingsHeld * spacing());
  return end < time ? [end, 'unchecked'] : undefined;
}

/** Moves a position past an event, and adds the turns that it takes. */
export function advance(position: Position, event: TestEvent, turns: Turn[]): void {
  const { at, kind, spec } = event;
  position.at = at;
  position.kind = kind;
  if (kind === 'listed' || kind === 'confirmed') position.spec = spec;
  if (kind === 'confirmed') return;
  const isResult = kind !== 'listed' && kind !== 'retired';
  if (isResult && spec !== undefined && (position.retired || spec !== (position.spec ?? spec))) return;
  const isVerdict = kind === 'passed' || kind === 'failed';
  const gap = at - (position.verdictAt ?? at);
  if (isVerdict && gap > 0 && gap <= longestSpacingMs && position.gaps.push(gap) > gapsKept) position.gaps.shift();
  const take = (turn?: Turn) => {
    if (!turn || turn[1] === position.turn[1]) return;
    position.turn = turn;
    turns.push(turn);
  };
  take(lapseBefore(position, at));
  take(kind === 'failed' ? [at, 'down', event.reason ?? ''] : [at, stateAfter(position, event)]);
  position.retired = kind === 'retired' || undefined;
  if (!isVerdict) return;
  position.verdictAt = at;
  position.holdMs = event.holdMs;
}

function stateAfter({ turn: [, state], verdictAt }: Position, { kind }: TestEvent): State {
  if (kind === 'passed') return 'up';
  if (kind === 'retired' || (kind === 'excused' && verdictAt === undefined)) return 'absent';
  // As in health, editing a test does not end its failure.
  return kind === 'listed' && state === 'down' ? 'down' : 'unchecked';
}
