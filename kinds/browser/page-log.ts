import type { ConsoleMessage, Dialog, Page } from 'playwright-core';
import type { Gateway } from './gateway.ts';
import { quote } from './step-failure.ts';
import { isIcon } from './traffic.ts';

/** A page that logs in a loop must not fill the memory. */
const MOST_ENTRIES = 1000;

function note(entries: string[], entry: string): void {
  if (entries.length < MOST_ENTRIES) entries.push(entry);
  else entries[MOST_ENTRIES] = `and more, past the ${MOST_ENTRIES} that are kept`;
}

/** Records a page's console and failed requests. It also answers native dialogs, which would block the page. */
export class PageLog {
  readonly console: string[] = [];
  readonly failedRequests: string[] = [];
  /** The console's errors and uncaught exceptions, since they were last cleared. */
  errors: string[] = [];
  /** URLs whose error status does not count as a console error: the favicon, and a page whose status was expected. */
  readonly #expectedErrorUrls = new Set<string>();
  /** The status that the last open step named. */
  expectedStatus: number | undefined;
  acceptsDialogs = false;
  /** The last dialog that was dismissed. */
  dismissed: string | undefined;

  constructor(
    page: Page,
    readonly gateway: Gateway,
    readonly onScriptError: (text: string) => void,
  ) {
    page.on('console', (message) => this.#logged(message));
    page.on('pageerror', (error) => {
      const text = `Uncaught ${[error.name, error.message].filter(Boolean).join(': ')}`;
      note(this.console, `error: ${text}`);
      note(this.errors, text);
      onScriptError(text);
    });
    page.on('request', (request) => {
      if (isIcon(request)) this.#expectedErrorUrls.add(request.url());
    });
    page.on('response', (response) => {
      if (response.status() < 400) return;
      const isNamed = response.status() === this.expectedStatus && response.request().isNavigationRequest();
      // For an empty body, full Chromium shows its own error page, and logs the status under that page's URL.
      if (isNamed) this.#expectedErrorUrls.add(response.url()).add('chrome-error://chromewebdata/');
      if (gateway.isMocked(response.request())) return;
      note(this.failedRequests, `${response.request().method()} ${response.url()} → ${response.status()}`);
    });
    page.on('requestfailed', (request) => {
      if (gateway.isMocked(request)) return;
      note(this.failedRequests, `${request.method()} ${request.url()} → ${gateway.failureOf(request)}`);
    });
    page.on('dialog', (dialog) => void this.#answer(dialog).catch(() => {}));
  }

  #logged(message: ConsoleMessage): void {
    const { url } = message.location();
    const isAboutResource = message.args().length === 0 && message.text().startsWith('Failed to load resource');
    if (isAboutResource && /\/favicon\.ico(\?|$)/.test(url)) return;
    if (isAboutResource && this.gateway.excusesFailure(url)) return;
    const text = isAboutResource ? `${message.text()}: ${url}` : withoutAbbreviations(message.text());
    const type = message.type();
    note(this.console, `${type}: ${text}`);
    if ((type === 'error' || type === 'assert') && !(isAboutResource && this.#expectedErrorUrls.has(url)))
      note(this.errors, text);
    // Frameworks catch what their components throw, and only log it.
    if (type === 'error' && !isAboutResource) this.onScriptError(text);
  }

  #answer(dialog: Dialog): Promise<void> {
    const type = dialog.type();
    const accept = this.acceptsDialogs || type === 'alert' || type === 'beforeunload';
    note(this.console, `${type} dialog, ${accept ? 'accepted' : 'dismissed'}: ${dialog.message()}`);
    if (accept) return dialog.accept(dialog.defaultValue());
    this.dismissed = `the ${type} dialog ${quote(dialog.message())}`;
    return dialog.dismiss();
  }
}

/** Chromium abbreviates long strings in logged objects. Drop both ends, which could be fragments of a secret. */
const withoutAbbreviations = (text: string) => text.replace(/.{50}….{49}/gs, '…');
