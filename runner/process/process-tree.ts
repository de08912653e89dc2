import { type ChildProcess, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/**
 * Options for a child that is ended with all that it starts, and that Ctrl-C leaves to this process to end: it gets a
 * process group of its own, or on Windows a console of its own without a window.
 */
export const apart = { detached: process.platform !== 'win32', windowsHide: true };

/** Whether a child that was started `apart` still runs, or, where there are process groups, anything that it started. */
export function isRunning({ pid, exitCode, signalCode }: ChildProcess, platform = process.platform): boolean {
  if (pid === undefined) return false;
  if (platform !== 'win32') return signal(-pid, 0);
  // Windows reuses an id as soon as Node has seen the exit, so from then on it may be a stranger's.
  return exitCode === null && signalCode === null && signal(pid, 0);
}

/** Kills at once a child that was started `apart`, and what it started. */
export function killNow(child: ChildProcess, platform = process.platform): void {
  if (child.pid === undefined || !isRunning(child, platform)) return;
  if (platform !== 'win32') return void signal(-child.pid, 'SIGKILL');
  // Synchronous, so that Node cannot let go of the id meanwhile.
  spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true });
  // In case taskkill is missing. This goes by the child's handle, not by its id.
  child.kill('SIGKILL');
}

/** Ends a detached child's process group, and descendants that have left the group. Windows has no way to ask first. */
export async function killTree(child: ChildProcess, graceMs: number, platform = process.platform): Promise<void> {
  if (child.pid === undefined) return;
  if (platform === 'win32') return killNow(child, platform);
  const groups = new Set([child.pid]);
  const signalAll = (name: NodeJS.Signals) => {
    for (const group of groups) signal(-group, name);
  };
  let members = livingMembers(groups);
  signalAll('SIGTERM');
  const end = performance.now() + graceMs;
  while (members > 0 && performance.now() < end) {
    await sleep(20);
    members = livingMembers(groups);
  }
  signalAll('SIGKILL');
}

/** Counts the live processes in some groups, ignoring zombies. Adds their descendants' groups to `groups`. */
function livingMembers(groups: Set<number>): number {
  const listing = spawnSync('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat='], { encoding: 'utf8' }).stdout;
  // Slim containers have no ps.
  if (!listing) return [...groups].filter((group) => signal(-group, 0)).length;
  const rows = [...listing.matchAll(/(\d+) +(\d+) +(\d+) +[^Z ]/g)].map((row) => row.slice(1).map(Number));
  const groupOf = new Map(rows.map(([pid, , group]) => [pid, group]));
  for (const known of groups) {
    for (const [, parent, group = known] of rows) if (groupOf.get(parent) === known) groups.add(group);
  }
  return rows.filter(([, , group = 0]) => groups.has(group)).length;
}
