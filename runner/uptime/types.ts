/** What `GET /api/uptime` answers. Times are ISO strings. */
import type { Scope } from '../health/types.ts';

export const dayMs = 86_400_000;
export const dayOf = (time: number) => Math.floor(time / dayMs);

/** Each window's length in days. */
export const windows = { '24h': 1, '7d': 7, '30d': 30, '90d': 90 };
export type UptimeWindow = keyof typeof windows;
export const defaultWindow: UptimeWindow = '30d';
export const isWindow = (text: string): text is UptimeWindow => Object.hasOwn(windows, text);

export interface Times {
  upMs: number;
  downMs: number;
  uncheckedMs: number;
}

/** The share of the checked time that was up, from 0 to 1. */
export const shareOf = ({ upMs, downMs }: Times) => (upMs + downMs > 0 ? upMs / (upMs + downMs) : null);

export interface Incident {
  start: string;
  /** Null while it goes on. */
  end: string | null;
  /** The first 20 of `testCount` keys. */
  tests: string[];
  testCount: number;
  /** The message of its first failure. */
  reason: string;
}

export interface Uptime extends Times {
  share: number | null;
  medianMs: number | null;
  p95Ms: number | null;
  /** Each UTC day's part of the window, oldest first. */
  days: (Times & { date: string })[];
  /** The newest 100 of `incidentCount`, newest first. */
  incidents: Incident[];
  incidentCount: number;
}

/** A report has a figure for each day of each test, so a reader may ask for less. */
export interface UptimeDetail {
  /** Makes it a report of only this requirement. */
  requirement?: string;
  /** With false, `tests` is empty. */
  listsTests?: boolean;
}

export interface UptimeReport extends Scope, Uptime {
  window: UptimeWindow;
  from: string;
  to: string;
  requirements: (Uptime & { id: string; title: string; testCount: number })[];
  tests: (Uptime & { key: string; name: string; requirement: string; retired?: boolean })[];
}
