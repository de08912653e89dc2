/** Plain data about alerts and silences, as the store and the API return it. */
import type { HealthReport, Scope } from './types.ts';

export const alertTypes = [
  'went-red',
  'failing-set-changed',
  'reminder',
  'flapping',
  'crashed',
  'went-stale',
  'recovered',
  'went-green',
] as const;

/** `recovered`: something has ended, but the reader's tests are not all green. Only channels get it, not the feed. */
export type AlertType = (typeof alertTypes)[number];

/** What an alert can be about: tests that fail, tests that flap, and a crash or staleness. */
export type Trouble = 'failing' | 'flapping' | 'unchecked';

export interface Reason {
  key: string;
  requirement: string;
  message: string;
  /** The rest is absent from alerts that an older release filed. */
  name?: string;
  /** The requirement's. */
  title?: string;
  /** The run with the result that `message` is from. */
  runId?: string;
  /** When it began to fail, and at which revision. */
  since?: string;
  revision?: string;
  lastPassRevision?: string;
}

/** What an alert says to one reader: the feed, or a channel. It names only that reader's tests. */
export interface AlertContent {
  type: AlertType;
  /** The keys that are announced as failing, sorted. */
  failing: string[];
  /** Of the first 500 failing tests, the newly failing first. With `flapping`, of the tests that flap. */
  reasons: Reason[];
  /** The keys that were announced as failing, and pass now. */
  recovered?: string[];
  /** What had been announced, and ends with this alert. */
  resolves?: Trouble[];
  /** When the trouble that it announces, recalls or ends began. */
  since?: string;
  /** Why it crashed or is stale, which failing tests were retired instead of fixed, and what is held back. */
  cause?: string;
  /** With `went-stale`, and a `reminder` of that, the first 20. */
  unchecked?: HealthReport['unchecked'];
  /** For a channel that hears of only some tests, which. */
  only?: { requirements?: string[]; tags?: string[] };
}

/** An alert as a channel is given it. `id` is the same in every attempt. */
export interface Message extends Scope, AlertContent {
  id: number;
  at: string;
}

/**
 * `none`: no channel was to hear of it. `pending` and `refused` are undelivered. `superseded`: the channel missed it, and
 * has since been told the present state.
 */
export interface Delivery {
  state: 'none' | 'pending' | 'delivered' | 'refused' | 'superseded';
  attempts: number;
  error?: string;
}

/** Whether somebody who should have had the message has not. Mail may be taken for only some of its recipients. */
export const isIncomplete = ({ state, error }: Delivery) =>
  state === 'pending' || state === 'refused' || (state === 'delivered' && error !== undefined);

export interface Alert extends Message {
  /** The worst of `deliveries`. */
  delivery: Delivery;
  deliveries: (Delivery & { channel: string })[];
}

/**
 * How an attempt to send a message ended. `pauseMs` keeps every process from trying again too soon. One that is delivered
 * with an `error` has reached only some of its recipients.
 */
export type DeliveryOutcome =
  | { state: 'delivered'; answer: string; error?: string }
  | { state: 'pending' | 'refused'; error: string; pauseMs?: number };

/** Holds back messages about some tests. `keys` are globs. */
export interface Silence {
  id: string;
  keys?: string[];
  requirements?: string[];
  reason: string;
  from: string;
  until: string;
}

export type ScopedSilence = Silence & Scope;
