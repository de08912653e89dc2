import type { Download, Page, Request } from 'playwright-core';
import { frameOf, type Traffic } from './traffic.ts';

export interface BrowserWindow {
  page: Page;
  traffic: Traffic;
}

/** A session's first window, and the pop-ups that steps have entered. Steps work in the last that is still open. */
export class Windows {
  readonly all: [BrowserWindow, ...BrowserWindow[]];
  /** Set while a step waits for a download. Any other download is cancelled, so that none fills the disk. */
  onDownload: ((download: Download) => void) | undefined;

  constructor(
    first: Page,
    readonly watch: (page: Page, earlier: Request[]) => BrowserWindow,
  ) {
    this.all = [watch(first, [])];
    const takeDownloads = (page: Page) =>
      page.on('download', (download) => {
        if (this.onDownload) this.onDownload(download);
        else download.cancel().catch(() => {});
      });
    takeDownloads(first);
    first.context().on('page', takeDownloads);
  }

  get current(): BrowserWindow {
    return this.all.findLast(({ page }) => !page.isClosed()) ?? this.all[0];
  }

  get isInPopup(): boolean {
    return this.current !== this.all[0];
  }

  /** Enters the next window that opens during `work`, which can ask whether one has. */
  async entering(work: (opened: () => BrowserWindow | undefined) => Promise<void>): Promise<void> {
    const context = this.all[0].page.context();
    const earlier: Request[] = [];
    let opened: BrowserWindow | undefined;
    const onRequest = (request: Request) => {
      if (!frameOf(request)) earlier.push(request);
    };
    const onPage = (page: Page) => {
      opened = this.watch(
        page,
        earlier.filter((request) => frameOf(request)?.page() === page),
      );
      this.all.push(opened);
    };
    context.on('request', onRequest).once('page', onPage);
    try {
      await work(() => opened);
    } finally {
      context.off('request', onRequest).off('page', onPage);
    }
  }
}
