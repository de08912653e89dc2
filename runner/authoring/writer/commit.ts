import { accessSync, chmodSync, constants, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeFolder } from '../../files/folders.ts';
import { rename } from '../../files/rename.ts';
import { contentOf } from './manifest-files.ts';
import { type Change, type Proposal, propose } from './propose.ts';

/** A lock is held for one comparison and one write, so an older one was left by a process that died. */
const staleLockMs = 10_000;

/** Writes a change, which may have just been `proposed`. If a file changes meanwhile, starts again from the new content. */
export async function commit(change: Change, proposed?: Proposal): Promise<Proposal> {
  for (let proposal = proposed ?? (await propose(change)); ; proposal = await propose(change)) {
    if (proposal.files.every(replace)) return proposal;
    await sleep(10 + Math.random() * 40);
  }
}

/** Replaces a file atomically. False if it is locked, or has changed since it was read. */
function replace({ file, before, after }: Proposal['files'][number]): boolean {
  try {
    makeFolder(dirname(file));
    const existing = statSync(file, { throwIfNoEntry: false });
    const real = existing ? realpathSync(file) : file;
    const beside = (ending: string) => join(dirname(real), `.${basename(real)}.${ending}`);
    if (!takeLock(beside('lock'))) return false;
    try {
      if (contentOf(file) !== before) return false;
      if (existing) accessSync(real, constants.W_OK);
      writeFileSync(beside('draft'), after, { flush: true });
      if (existing) chmodSync(beside('draft'), existing.mode);
      rename(beside('draft'), real);
      return true;
    } finally {
      for (const ending of ['draft', 'lock']) rmSync(beside(ending), { force: true });
    }
  } catch (error) {
    throw new Error(`${file} cannot be written: ${(error as Error).message.split(',')[0]}`);
  }
}

function takeLock(lock: string): boolean {
  try {
    writeFileSync(lock, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    const held = statSync(lock, { throwIfNoEntry: false });
    if (held && Math.abs(Date.now() - held.mtimeMs) > staleLockMs) rmSync(lock, { force: true });
    return false;
  }
}
