import { type ChildProcess, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Signals a detached child and all that it started. False if none of them is left. */
export function signalGroup({ pid }: ChildProcess, name: NodeJS.Signals | 0): boolean {
  return pid !== undefined && signal(process.platform === 'win32' ? pid : -pid, name);
}

/** Ends a detached child's process group, and descendants that have left the group. */
export async function killTree(child: ChildProcess, graceMs: number): Promise<void> {
  if (child.pid === undefined) return;
  if (process.platform === 'win32') {
    spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f']);
    return;
  }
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
