/** What showing the browser to a person takes: a display, and a wait at a failure. */
import type { Variables } from '../../environments/environment.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { PageSession } from './session.ts';

const displayNames = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_SESSION_TYPE'];

/** The variables that lead Chromium to the screen. Throws if there is none. */
export function displayVariables(variables: Variables): Variables {
  const hasOwnScreen = process.platform === 'darwin' || process.platform === 'win32';
  if (!hasOwnScreen && !variables.DISPLAY && !variables.WAYLAND_DISPLAY)
    throw new TargetError('outage', '--headed needs a display, but neither DISPLAY nor WAYLAND_DISPLAY is set');
  return Object.fromEntries(Object.entries(variables).filter(([name]) => displayNames.includes(name)));
}

/** Waits until a person has closed the window of a failed test. Gives nothing if there is no page to look at. */
export function holdOpen([session]: PageSession[], run: Cancellation): Promise<void> | undefined {
  if (!session || session.ended.reason || run.reason) return undefined;
  const { page } = session;
  if (page.isClosed() || session.url === 'about:blank') return undefined;
  const closed = new Promise<void>((resolve) => page.once('close', () => resolve()));
  page.bringToFront().catch(() => {});
  return run.race(session.ended.race(closed)).catch(() => {});
}
