/**
 * Writes a trace in Playwright's format. Playwright's own tracing records typed passwords, cookies, headers, bodies and
 * the whole DOM, and no scrubbing of that could be trusted. So this one is built from a few redacted texts and masked pictures.
 */
import { hash } from 'node:crypto';
import { zipSync } from 'fflate';
import type { StepResult } from '../../../manifest-schema/types.ts';
import type { FailedTest } from '../../kind.ts';

export interface Picture {
  png: Uint8Array;
  width: number;
  height: number;
}

/** Times are milliseconds since 1970. */
export interface RecordedStep extends StepResult {
  url: string;
  endedAt: number;
  /** What the console got during it, each line as `type: text`. */
  console: string[];
  picture?: Picture;
}

export interface RecordedRequest {
  method: string;
  url: string;
  startedAt: number;
  endedAt?: number;
  status?: number;
  type?: string;
  failure?: string;
}

/** Viewers convert older versions of the format, and refuse newer ones. */
const FORMAT_VERSION = 8;
const [pageId, frameId] = ['page@1', 'frame@1'];

const fileOf = ({ png }: Picture) => `${hash('sha1', png)}.png`;
const startOf = ({ endedAt, durationMs = 0 }: RecordedStep) => endedAt - durationMs;

export function traceArchive(test: FailedTest, steps: RecordedStep[], requests: RecordedRequest[]): Uint8Array {
  const { hide } = test;
  const start = Math.min(
    Date.now(),
    ...steps.slice(0, 1).map(startOf),
    ...requests.slice(0, 1).map(({ startedAt }) => startedAt),
  );
  const clock = (time: number) => time - start + 1;
  const pictures = steps.flatMap(({ picture }) => picture ?? []);
  const { width = 1280, height = 720 } = pictures[0] ?? {};
  const events = [
    {
      ...{ version: FORMAT_VERSION, type: 'context-options', origin: 'library', browserName: 'chromium' },
      ...{ options: { viewport: { width, height } }, platform: process.platform, sdkLanguage: 'javascript' },
      ...{ wallTime: start, monotonicTime: clock(start), title: test.key },
    },
    ...steps.flatMap((step, number) => eventsOf(step, `call@${number}`, clock, hide)),
    { type: 'error', message: test.message },
  ];
  const network = requests.map((request) => ({
    type: 'resource-snapshot',
    snapshot: harEntry({ ...request, url: hide(request.url), type: request.type && hide(request.type) }, clock),
  }));
  const lines = (entries: object[]) => Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
  return zipSync({
    'trace.trace': lines(events),
    'trace.network': lines(network),
    ...Object.fromEntries(pictures.map((picture) => [`resources/${fileOf(picture)}`, [picture.png, { level: 0 }]])),
  });
}

function eventsOf(
  step: RecordedStep,
  callId: string,
  clock: (time: number) => number,
  hide: FailedTest['hide'],
): object[] {
  const { name, verdict, message, picture, endedAt } = step;
  const time = clock(endedAt);
  const isRed = verdict === 'failed' || verdict === 'error';
  const snapshotName = picture && `after@${callId}`;
  const logged = step.console.map((line) => {
    const [, messageType = 'log', text = line] = /^(\w+): (.*)/s.exec(line) ?? [];
    return {
      type: 'console',
      messageType,
      text: hide(text),
      location: { url: '', lineNumber: 0, columnNumber: 0 },
      time,
      pageId,
    };
  });
  return [
    {
      type: 'before',
      callId,
      startTime: clock(startOf(step)),
      title: hide(name),
      class: 'Test',
      method: 'step',
      params: {},
      pageId,
    },
    ...logged,
    {
      type: 'after',
      callId,
      endTime: time,
      afterSnapshot: snapshotName,
      error: isRed ? { name: 'Error', message: hide(message ?? verdict) } : undefined,
    },
    // A viewer must have read of a snapshot before it meets it.
    ...(picture
      ? pictureEvents(picture, { callId, snapshotName, frameUrl: hide(step.url), timestamp: time, wallTime: endedAt })
      : []),
  ];
}

/** The picture for the viewer's timeline, and as the page that it shows for the step. */
function pictureEvents(picture: Picture, about: { timestamp: number } & Record<string, unknown>): object[] {
  const { width, height } = picture;
  const sha1 = fileOf(picture);
  const image = [
    'IMG',
    { src: `data:image/png;base64,${Buffer.from(picture.png).toString('base64')}`, style: 'display: block' },
  ];
  const snapshot = {
    ...{ ...about, pageId, frameId, isMainFrame: true, viewport: { width, height }, collectionTime: 0 },
    html: ['HTML', {}, ['HEAD', {}], ['BODY', { style: 'margin: 0' }, image]],
    resourceOverrides: [],
  };
  return [
    { type: 'screencast-frame', pageId, sha1, width, height, timestamp: about.timestamp },
    { type: 'frame-snapshot', snapshot },
  ];
}

/** Without headers, cookies and bodies. */
function harEntry(
  { method, url, startedAt, endedAt = startedAt, status = -1, type, failure }: RecordedRequest,
  clock: (time: number) => number,
) {
  const empty = { httpVersion: '', cookies: [], headers: [], headersSize: -1, bodySize: -1 };
  const time = endedAt - startedAt;
  return {
    ...{ pageref: pageId, startedDateTime: new Date(startedAt).toISOString(), time, cache: {} },
    request: { ...empty, method, url, queryString: [] },
    response: {
      ...empty,
      status,
      statusText: failure ?? '',
      content: { size: -1, mimeType: type ?? 'x-unknown' },
      redirectURL: '',
      _failureText: failure,
    },
    timings: { send: -1, wait: time, receive: -1 },
    _monotonicTime: clock(startedAt),
    _frameref: frameId,
  };
}
