/** Records what a test's pages do, for `--trace`. Nothing is written unless the test does not pass. */
import type { BrowserContext, Request } from 'playwright-core';
import type { Secrets } from '../../../environments/secrets.ts';
import type { StepResult } from '../../../manifest-schema/types.ts';
import type { Attachment, FailedTest, StepContext } from '../../kind.ts';
import { pageText } from '../in-page.ts';
import { masked } from '../masking.ts';
import { registerSecretVariants, secretSpans } from '../secret-variants.ts';
import type { PageSession } from '../session.ts';
import { inTime } from '../time.ts';
import type { Picture, RecordedRequest, RecordedStep } from './archive.ts';

const PICTURE_MS = 2000;
/** A trace has each picture twice, and must stay below what a store takes as one piece of evidence. */
const PICTURE_BYTES = 14 * 2 ** 20;
const MOST_REQUESTS = 2000;

interface TakenPicture extends Picture {
  /** All the page's text, and how many secrets were known in it. */
  text: string;
  secretCount: number;
}

class Recorder {
  readonly #steps: (RecordedStep & { picture?: TakenPicture })[] = [];
  readonly #requests = new Map<Request, RecordedRequest>();
  readonly #watched = new WeakSet<BrowserContext>();
  /** How many lines of each console have been recorded. */
  readonly #linesRead = new WeakMap<object, number>();
  /** Of the flow's latest browser step. */
  context!: StepContext;

  watch({ context }: PageSession): void {
    if (this.#watched.has(context)) return;
    this.#watched.add(context);
    const end = (request: Request, how: Partial<RecordedRequest>) =>
      Object.assign(this.#requests.get(request) ?? {}, how, { endedAt: Date.now() });
    context.on('request', (request) => {
      if (this.#requests.size >= MOST_REQUESTS || !/^https?:/.test(request.url())) return;
      this.#requests.set(request, { method: request.method(), url: request.url(), startedAt: Date.now() });
    });
    context.on('response', (response) =>
      end(response.request(), { status: response.status(), type: response.headers()['content-type'] }),
    );
    context.on('requestfailed', (request) => end(request, { failure: request.failure()?.errorText }));
  }

  async addStep(result: StepResult, session: PageSession): Promise<void> {
    const endedAt = Date.now();
    const { log, url } = session;
    const lines = log.console.slice(this.#linesRead.get(log));
    this.#linesRead.set(log, log.console.length);
    const step = { ...result, url, endedAt, console: lines };
    const index = this.#steps.push(step) - 1;
    // A page that cannot be searched for secrets in time gets no picture.
    const taking = session.ended.race(pictureOf(session, this.context.secrets));
    const picture = await inTime(PICTURE_MS, taking).catch(() => undefined);
    this.#steps[index] = { ...step, picture };
    let left = PICTURE_BYTES;
    for (const kept of this.#steps.toReversed()) {
      left -= kept.picture?.png.length ?? 0;
      if (left < 0) kept.picture = undefined;
    }
  }

  async attachments(test: FailedTest): Promise<Attachment[]> {
    const { secrets } = test;
    // A test's timeout leaves its last step unfinished.
    const unfinished = this.context.steps?.find(
      ({ verdict, durationMs }) => verdict === 'error' && durationMs === undefined,
    );
    const endedAt = this.#steps.at(-1)?.endedAt ?? Date.now();
    const all = unfinished
      ? [...this.#steps, { ...unfinished, message: test.message, url: '', endedAt, console: [] }]
      : this.#steps;
    // A picture was masked by the secrets that were known when it was taken.
    const isMasked = ({ text, secretCount }: TakenPicture) => secretSpans(text, secrets).length === secretCount;
    const steps = all.map((step: RecordedStep & { picture?: TakenPicture }) =>
      step.picture && !isMasked(step.picture) ? { ...step, picture: undefined } : step,
    );
    registerSecretVariants(
      steps.map(({ name, message, console }) => [name, message, console]),
      secrets,
    );
    const frames = steps.flatMap(({ picture, index, name, verdict }): Attachment | [] =>
      picture
        ? { type: 'screenshot', name: `${index + 1}. ${name}`, bytes: picture.png, step: { index, verdict } }
        : [],
    );
    const { traceArchive } = await import('./archive.ts');
    return [
      ...frames,
      { type: 'trace', name: 'trace', bytes: traceArchive(test, steps, [...this.#requests.values()]) },
    ];
  }
}

async function pictureOf({ page }: PageSession, secrets: Secrets): Promise<TakenPicture> {
  const read = `(${pageText})().pieces.map(({ text }) => text).join('')`;
  const frames = page.frames().filter((frame) => frame.url() !== '');
  const text = (await Promise.all(frames.map((frame) => frame.evaluate<string>(read)))).join('\n');
  const png = await masked(page, secrets, (mask) => page.screenshot({ mask, timeout: PICTURE_MS, scale: 'css' }));
  const { width = 1280, height = 720 } = page.viewportSize() ?? {};
  return { png, width, height, text, secretCount: secretSpans(text, secrets).length };
}

/** One recorder serves all the browser steps of a flow. */
export function recorderOf(context: StepContext): Recorder {
  const recorder = context.shared('trace', () => {
    const made = new Recorder();
    context.attachOnFailure((test) => made.attachments(test));
    return made;
  });
  recorder.context = context;
  return recorder;
}
