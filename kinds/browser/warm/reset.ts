import { setTimeout as sleep } from 'node:timers/promises';
import type { CDPSession } from 'playwright-core';
import type { Footprint } from './footprint.ts';

/** How often a worker is given a moment to end, once its page has gone. */
const WORKER_LOOKS = 10;

/** Makes a page as good as new, but for its renderer and the public assets in its memory. False if it cannot. */
export async function reset(protocol: CDPSession, footprint: Footprint): Promise<boolean> {
  const { page, origins } = footprint;
  const [origin = ''] = origins;
  const run = async (expression: string) => {
    if ((await protocol.send('Runtime.evaluate', { expression })).exceptionDetails) throw new Error('it was refused');
  };

  // The page's own handlers do not run as it goes. A blank document that it opens itself keeps its origin.
  await Promise.all([
    page.waitForEvent('framenavigated', (frame) => frame === page.mainFrame() && frame.url() === 'about:blank'),
    protocol.send('Emulation.setScriptExecutionDisabled', { value: true }),
    run('location.replace("about:blank")'),
  ]);
  if (!(await isAlone(protocol))) return false;
  await Promise.all([
    run('sessionStorage.clear(); localStorage.clear(); window.name = ""'),
    protocol.send('Emulation.setScriptExecutionDisabled', { value: false }),
    protocol.send('Storage.clearDataForOrigin', { origin, storageTypes: 'all' }),
    protocol.send('Network.clearBrowserCookies'),
    // With documents, answers and redirects go preflights and HSTS. The renderer's memory, which holds only assets, stays.
    protocol.send('Network.clearBrowserCache'),
    protocol.send('Page.resetNavigationHistory'),
    page.mouse.move(-1, -1),
    footprint.hasOnlyPublicAssets().then((isSo) => isSo || forgetAssets(protocol)),
  ]);
  return footprint.canBeErased;
}

/** Whether the page's context has no other window and no worker, which could write after the reset. */
async function isAlone(protocol: CDPSession): Promise<boolean> {
  const { targetInfo: own } = await protocol.send('Target.getTargetInfo');
  for (let look = 0; look < WORKER_LOOKS; look++) {
    const { targetInfos } = await protocol.send('Target.getTargets');
    if (targetInfos.filter(({ browserContextId }) => browserContextId === own.browserContextId).length === 1) return true;
    await sleep(10);
  }
  return false;
}

/** Turning the cache off empties the renderer's memory. */
const forgetAssets = (protocol: CDPSession) =>
  Promise.all([true, false].map((cacheDisabled) => protocol.send('Network.setCacheDisabled', { cacheDisabled })));
