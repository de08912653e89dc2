import type { ConsoleMessage, Dialog, Page, Request, Response } from 'playwright-core';
import type { Gateway } from './gateway.ts';
import { quote } from './step-failure.ts';
import { followRequests, isFrom, isIcon } from './traffic.ts';

/** A page that logs in a loop must not fill the memory. */
const MOST_ENTRIES = 1000;
const RESOURCE_ERROR = 'Failed to load resource';

function note(entries: string[], entry: string): void {
  if (entries.length < MOST_ENTRIES) entries.push(entry);
  else entries[MOST_ENTRIES] = `and more, past the ${MOST_ENTRIES} that are kept`;
}

const complaintAbout = (response: Response) => (text: string) =>
  text.startsWith(RESOURCE_ERROR) &&
  text.includes(`status of ${response.status()}`) &&
  text.endsWith(`: ${response.url()}`);

/** Records the console and failed requests of a session's windows. It also answers native dialogs, which would block them. */
export class PageLog {
  readonly console: string[] = [];
  readonly failedRequests: string[] = [];
  /** The console's errors and uncaught exceptions, since they were last cleared. */
  errors: string[] = [];
  /** URLs whose error status does not count as a console error: the favicon, and a page whose status was expected. */
  readonly #expectedErrorUrls = new Set<string>();
  /** The status that the last open step named. */
  expectedStatus: number | undefined;
  /** One for each expected response that the console has yet to complain of. */
  readonly #excused: ((text: string) => boolean)[] = [];
  /** Responses that have had their excuse, or whose complaint has been handed over. */
  readonly #settled = new WeakSet<Response>();
  readonly #watched: Page[] = [];
  acceptsDialogs = false;
  promptText: string | undefined;
  /** The last dialog that was dismissed. */
  dismissed: string | undefined;

  constructor(readonly gateway: Gateway) {}

  watch(page: Page, earlier: Request[], onScriptError: (text: string) => void): void {
    this.#watched.push(page);
    page.on('console', (message) => this.#logged(page, message, onScriptError));
    page.on('pageerror', (error) => {
      const text = `Uncaught ${[error.name, error.message].filter(Boolean).join(': ')}`;
      note(this.console, `error: ${text}`);
      note(this.errors, text);
      onScriptError(text);
    });
    followRequests(page, earlier, {
      sent: (request) => {
        if (isIcon(request)) this.#expectedErrorUrls.add(request.url());
      },
      answered: (response) => {
        if (response.status() < 400) return;
        const isNamed = response.status() === this.expectedStatus && response.request().isNavigationRequest();
        // For an empty body, full Chromium shows its own error page, and logs the status under that page's URL.
        if (isNamed) this.#expectedErrorUrls.add(response.url()).add('chrome-error://chromewebdata/');
        if (this.gateway.isMocked(response.request())) return;
        note(this.failedRequests, `${response.request().method()} ${response.url()} → ${response.status()}`);
      },
      failed: (request) => {
        if (this.gateway.isMocked(request)) return;
        note(this.failedRequests, `${request.method()} ${request.url()} → ${this.gateway.failureOf(request)}`);
      },
    });
    page.on('dialog', (dialog) => void this.#answer(dialog).catch(() => {}));
  }

  /** A step has named this response's status, so the browser's complaint about it is no console error. */
  excuse(response: Response): void {
    const request = response.request();
    // An excuse that no complaint uses up would cover a later error.
    const isHeard = !this.gateway.isMocked(request) && this.#watched.some((page) => isFrom(page, request));
    if (!isHeard || this.#settled.has(response)) return;
    this.#settled.add(response);
    const isAbout = complaintAbout(response);
    const at = this.errors.findIndex(isAbout);
    if (at >= 0) this.errors.splice(at, 1);
    else if (this.#excused.length < MOST_ENTRIES) this.#excused.push(isAbout);
  }

  /** Hands over the errors so far. A flow's next step may still name one of `recent`, which then needs no excuse. */
  takeErrors(recent: Response[]): string[] {
    const errors = this.errors.splice(0);
    for (const response of recent)
      if (response.status() >= 400 && errors.some(complaintAbout(response))) this.#settled.add(response);
    return errors;
  }

  #takeExcuse(text: string): boolean {
    const at = this.#excused.findIndex((isAbout) => isAbout(text));
    return at >= 0 && this.#excused.splice(at, 1).length > 0;
  }

  #logged(page: Page, message: ConsoleMessage, onScriptError: (text: string) => void): void {
    const { url } = message.location();
    const isAboutResource = message.args().length === 0 && message.text().startsWith(RESOURCE_ERROR);
    if (isAboutResource && /\/favicon\.ico(\?|$)/.test(url)) return;
    if (isAboutResource && this.gateway.excusesFailure(url, page)) return;
    const text = isAboutResource ? `${message.text()}: ${url}` : withoutAbbreviations(message.text());
    const type = message.type();
    note(this.console, `${type}: ${text}`);
    if (
      (type === 'error' || type === 'assert') &&
      !(isAboutResource && (this.#expectedErrorUrls.has(url) || this.#takeExcuse(text)))
    )
      note(this.errors, text);
    // Frameworks catch what their components throw, and only log it.
    if (type === 'error' && !isAboutResource) onScriptError(text);
  }

  #answer(dialog: Dialog): Promise<void> {
    const type = dialog.type();
    const accept = this.acceptsDialogs || type === 'alert' || type === 'beforeunload';
    note(this.console, `${type} dialog, ${accept ? 'accepted' : 'dismissed'}: ${dialog.message()}`);
    if (accept) return dialog.accept(this.promptText ?? dialog.defaultValue());
    this.dismissed = `the ${type} dialog ${quote(dialog.message())}`;
    return dialog.dismiss();
  }
}

/** Chromium abbreviates long strings in logged objects. Drop both ends, which could be fragments of a secret. */
const withoutAbbreviations = (text: string) => text.replace(/.{50}….{49}/gs, '…');
