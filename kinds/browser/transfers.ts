/** Uploads and downloads. */
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { posix } from 'node:path';
import type { Download, FileChooser } from 'playwright-core';
import { typeOfFile } from '../../environments/http/encode.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import { on, once } from './acting.ts';
import type { Element } from './element-format.ts';
import { singleMatchOrHidden } from './matches.ts';
import type { BrowserStepContext } from './step-context.ts';
import { FatalStepError, quote, StepFailure } from './step-failure.ts';
import type { StepTimer } from './step-timer.ts';
import { inTime } from './time.ts';
import { AT_ONCE } from './waits.ts';

/** A download that starts at the deadline still gets this long. */
const LEAST_DOWNLOAD_MS = 1000;

export async function upload(element: Element, names: string[], timer: StepTimer, { context }: BrowserStepContext) {
  const files = await Promise.all(
    names.map(async (name) => {
      const file = context.file?.(name);
      if (!file) throw new FatalStepError('only a test can upload a file');
      return { name: posix.basename(name), mimeType: await typeOfFile(file), buffer: Buffer.from(file.bytes) };
    }),
  );
  const input = await timer.until('nothing', async (frame) => {
    const one = await singleMatchOrHidden(frame, element);
    if ((await one.and(frame.locator('input[type=file]')).count()) === 0) return undefined;
    if (!(await one.isEnabled(AT_ONCE))) throw new StepFailure('the element is disabled');
    return one;
  });
  if (input) return once(timer, (within) => input.setInputFiles(files, within));

  const { page } = timer.session;
  let opened: FileChooser | undefined;
  const onChooser = (chooser: FileChooser) => {
    opened = chooser;
  };
  page.on('filechooser', onChooser);
  try {
    await on(element, timer, (one, within) => one.click(within));
    const chooser = await timer.waitFor(() => opened);
    if (!chooser) throw new StepFailure('the element is no file input, and a click on it opened no file chooser');
    await once(timer, (within) => chooser.setFiles(files, within));
  } finally {
    page.off('filechooser', onChooser);
  }
}

export async function download(element: Element, timer: StepTimer) {
  const { windows } = timer.session;
  let started: Download | undefined;
  windows.onDownload = (first) => {
    started = first;
    windows.onDownload = undefined;
  };
  try {
    await on(element, timer, (one, within) => one.click(within));
    const file = await timer.waitFor(() => {
      timer.assertPageLoaded();
      return started;
    });
    if (!file) throw new StepFailure(`no download started in ${timer.timeoutMs} ms`, { verdict: 'failed' });
    return await contentOf(file, timer);
  } finally {
    windows.onDownload = undefined;
    if (started) await inTime(LEAST_DOWNLOAD_MS, discard(started)).catch(() => {});
  }
}

const discard = (file: Download) => file.cancel().then(() => file.delete());

async function contentOf(file: Download, timer: StepTimer) {
  const filename = file.suggestedFilename();
  const failed = (what: string) => new StepFailure(`the download of ${quote(filename)} ${what}`, { verdict: 'failed' });
  const failure = await inTime(Math.max(timer.remainingMs, LEAST_DOWNLOAD_MS), timer.cancellation.race(file.failure()));
  if (failure === undefined) throw failed(`did not finish in ${timer.timeoutMs} ms`);
  if (failure !== null) {
    const status = timer.session.responses.all.findLast((response) => response.url() === file.url())?.status() ?? 0;
    throw failed(status >= 400 ? `failed: ${file.url()} answered ${status}` : 'was refused or broke off');
  }
  const path = await file.path();
  if ((await stat(path)).size > limits.responseBytes)
    throw new FatalStepError(`${quote(filename)} is past the limit of ${mebibytes(limits.responseBytes)}`);
  const bytes = await readFile(path);
  return {
    filename,
    size: bytes.length,
    sha256: createHash('sha256').update(bytes).digest('hex'),
    ...(isUtf8(bytes) && { text: new TextDecoder().decode(bytes) }),
  };
}
