/** The words of a message, which must be clear at a glance. A channel only lays them out and escapes them. */

import type { Message, Reason, Trouble } from '../health/alert.ts';
import type { Scope } from '../health/types.ts';
import { plural, visible } from '../values/plain-text.ts';
import { shortRevision } from '../values/revision.ts';
import { shortened, shortList } from '../values/shorten.ts';

/** An alert, or the trial that `verdict alerts --test` sends. */
export type Outgoing = Omit<Message, 'type'> & { type: Message['type'] | 'trial' };

/** One test. */
export interface Item {
  line: string;
  details: string[];
  link?: string;
}

/** Each text is one line. */
export interface Wording {
  headline: string;
  items: Item[];
  notes: string[];
  statusUrl?: string;
}

const mostItems = 20;
/** When a message is too long, this many tests keep their details, even if others must then be left out. */
const leastDetailed = 3;

const oneLine = (text: string, most: number) => shortened(visible(text.replace(/\s+/g, ' ')).toWellFormed(), most);

export function linkTo(key: string, { project, environment }: Scope, statusUrl?: string): string | undefined {
  const page = statusUrl?.replace(/#.*/s, '').replace(/^([^?]*?)\/*(?=\?|$)/, '$1/');
  return page && `${page}#${new URLSearchParams({ project, environment, test: key })}`;
}

/** The words, with as many tests and details as `fits` allows. */
export function wordingOf(message: Outgoing, statusUrl?: string, fits = (_: Wording) => true): Wording {
  const { type, failing, reasons, unchecked = [] } = message;
  const named = type === 'went-stale' ? [] : reasons;
  const all: Item[] = [
    ...named.slice(0, mostItems).map((reason) => ({
      line: `${oneLine(reason.key, 200)} (${oneLine(reason.requirement, 80)}): ${oneLine(reason.message, 300)}`,
      details: detailsOf(reason, message),
      link: linkTo(reason.key, message, statusUrl),
    })),
    ...unchecked.map(({ key, reason }) => ({
      line: `${oneLine(key, 200)}: ${oneLine(reason, 300)}`,
      details: [],
      link: linkTo(key, message, statusUrl),
    })),
  ];
  // The headline has counted the unchecked tests.
  const total = type === 'flapping' || type === 'went-stale' ? named.length : failing.length;
  const headline = headlineOf(message);
  const notes = notesOf(message);
  let count = Math.min(all.length, mostItems);
  for (let detailed = count; ; ) {
    const unnamed = total - Math.min(count, named.length);
    const wording = {
      headline,
      items: all.slice(0, count).map((item, index) => (index < detailed ? item : { line: item.line, details: [] })),
      notes: unnamed > 0 ? [`… and ${unnamed} more`, ...notes] : notes,
      statusUrl,
    };
    if (count === 0 || fits(wording)) return wording;
    if (detailed > (count > leastDetailed ? leastDetailed : 0)) detailed--;
    else count--;
  }
}

/** The words as lines of plain text. */
export const linesOf = ({ headline, items, notes, statusUrl }: Wording): string[] => [
  headline,
  ...items.flatMap(({ line, details, link }) => [
    `• ${line}`,
    ...[...details, ...(link ? [link] : [])].map((detail) => `    ${detail}`),
  ]),
  ...notes,
  ...(statusUrl ? [`Status page: ${oneLine(statusUrl, 1000)}`] : []),
];

/** The headline and the first test, for where only one line is seen. */
export const summaryOf = ({ headline, items: [first] }: Wording, most: number) =>
  shortened(first ? `${headline}: ${first.line}` : headline, most);

function headlineOf(message: Outgoing): string {
  const environment = oneLine(message.environment, 150);
  if (message.type === 'trial') return `${environment}: this is a trial of Verdict's alerts 🔔 nothing has happened`;
  return `${environment}: ${oneLine(message.project, 150)} ${newsOf(message, message.type)}`;
}

const endings: Record<Trouble, string> = {
  failing: 'the failures that were announced have ended',
  flapping: 'the flapping has stopped',
  unchecked: 'checking has resumed',
};

function newsOf(message: Outgoing, type: Message['type']): string {
  const { failing, reasons, unchecked, resolves = [], only } = message;
  const cause = oneLine(message.cause ?? '', 300);
  const why = cause && ` (${cause})`;
  const count = `${plural(failing.length, 'test')} failing`;
  const whose = only ? ` for ${testsOf(only)}` : '';
  switch (type) {
    case 'went-red':
      return `went red ❌ ${count}${why}`;
    case 'failing-set-changed':
      return `is still red ❌ now with ${count}${why}`;
    case 'reminder':
      if (failing.length > 0) return `is still red ⏰ ${count}${why}`;
      return `is still ${unchecked ? 'stale' : 'unchecked'} ⏰ ${cause}`;
    case 'flapping':
      return `is flapping 🔁 ${plural(reasons.length, 'test')} failing on and off`;
    case 'crashed':
      return `crashed 💥 ${cause}`;
    case 'went-stale':
      return `went stale ⚠️ ${cause}`;
    case 'recovered':
      return `has partly recovered 🟡 ${resolves.map((trouble) => endings[trouble]).join(', and ')}${whose}${why}`;
    case 'went-green':
      return `went green ✅${whose}${why}`;
  }
}

function testsOf({ requirements, tags }: NonNullable<Message['only']>): string {
  const lists = [requirements && `of ${listed(requirements)}`, tags && `tagged ${listed(tags)}`];
  return `the tests ${lists.filter(Boolean).join(' and those ')}`;
}

function listed(names: string[]): string {
  const lines = names.map((name) => oneLine(name, 80));
  return shortList(lines, 5);
}

function detailsOf(reason: Reason, { at, type }: Outgoing): string[] {
  const { key, name, requirement, title, since, revision, lastPassRevision } = reason;
  const what = [
    name && name !== key && oneLine(name, 150),
    title && `${oneLine(requirement, 80)}: ${oneLine(title, 150)}`,
  ];
  const passed = lastPassRevision === revision ? 'the same revision' : lastPassRevision;
  const when = [
    since && `since ${timeAndAge(since, at)}`,
    revision && `at revision ${oneLine(shortRevision(revision), 64)}`,
    lastPassRevision && passed && `last passed at ${oneLine(shortRevision(passed), 64)}`,
  ].filter(Boolean);
  const history = when.length > 0 && type !== 'flapping' ? `Failing ${when.join(', ')}` : '';
  return [what.filter(Boolean).join(' · '), history].filter(Boolean);
}

function notesOf({ type, at, since, failing, reasons, recovered }: Outgoing): string[] {
  if (type === 'trial') return ['Somebody ran "verdict alerts --test". Real alerts will arrive here.'];
  const isOver = recovered && failing.length === 0;
  const isUndated = type === 'reminder' && !reasons.some((reason) => reason.since);
  return [
    recovered && `Passing again: ${listed(recovered)}`,
    type === 'went-stale' && failing.length > 0 && `Also failing: ${listed(failing)}`,
    since && (isOver || isUndated) && `The trouble began at ${timeAndAge(since, at)}`,
  ].filter((note) => typeof note === 'string');
}

/** `2027-03-01 22:04 UTC (2 h 5 min)`. The reader's time zone is unknown. */
function timeAndAge(time: string, now: string): string {
  const ms = Date.parse(time);
  if (Number.isNaN(ms)) return oneLine(time, 40);
  const minutes = Math.floor((Date.parse(now) - ms) / 60_000);
  const amounts = { d: Math.floor(minutes / 1440), h: Math.floor(minutes / 60) % 24, min: minutes % 60 };
  const parts = Object.entries(amounts).flatMap(([unit, amount]) => (amount > 0 ? `${amount} ${unit}` : []));
  return `${new Date(ms).toISOString().slice(0, 16).replace('T', ' ')} UTC (${parts.join(' ') || 'under a minute'})`;
}
