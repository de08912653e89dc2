import type { Secrets } from '../../environments/secrets.ts';
import type { Failure } from '../../manifest-schema/types.ts';
import { ariaSnapshot, ariaTree } from './aria.ts';
import { concealerOf } from './concealer.ts';
import { textOfPage } from './elements.ts';
import { markup } from './in-page.ts';
import { MASK_MARK, masked, SECRET_MARK } from './masking.ts';
import { registerSecretVariants } from './secret-variants.ts';
import type { PageSession } from './session.ts';
import { fold } from './text.ts';
import { inTime } from './time.ts';

const GATHER_MS = 4000;

export interface PageEvidence {
  page: NonNullable<Failure['page']>;
  png?: Uint8Array;
}

/** A screenshot and the page's current content. Whatever a hung or crashed page cannot give is left empty. */
export async function gatherEvidence(session: PageSession, secrets: Secrets): Promise<PageEvidence> {
  const { page, log } = session;
  const deadline = performance.now() + GATHER_MS;
  const tryGet = async <T>(ask: () => Promise<T>) => {
    const leftMs = deadline - performance.now();
    return leftMs > 0 ? inTime(leftMs, session.ended.race(ask())).catch(() => undefined) : undefined;
  };
  const text = (await tryGet(() => textOfPage(page.mainFrame()))) ?? '';
  let html = '';
  const png = await tryGet(() =>
    masked(page, secrets, async (mask) => {
      html = await page.evaluate(markup, { typed: SECRET_MARK, masked: MASK_MARK });
      return page.screenshot({ mask, timeout: GATHER_MS });
    }),
  );
  const frame = page.mainFrame();
  const aria = await tryGet(async () => ariaSnapshot(await ariaTree(frame), await concealerOf(frame, secrets)));
  const evidence = {
    png,
    page: {
      url: session.url,
      text: text.split('\n').map(fold).filter(Boolean).join('\n'),
      html,
      aria,
      console: [...log.console],
      failedRequests: [...log.failedRequests],
    },
  };
  registerSecretVariants(evidence.page, secrets);
  return evidence;
}
