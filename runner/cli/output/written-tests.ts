import { InvalidArgumentError } from 'commander';
import { scopes } from '../../../manifest-schema/scopes.ts';
import type { Change, Proposal } from '../../authoring/writer/propose.ts';
import { saveFile } from '../../files/output.ts';
import { inert } from '../../reports/terminal/style.ts';
import { plural } from '../../values/plain-text.ts';
import { pendingRequest } from './pull-request.ts';
import { outputStyle, print, say } from './terminal.ts';

export function targetName(text: string): string {
  if (/^[\w-]+$/.test(text) && !scopes.has(text)) return text;
  throw new InvalidArgumentError("It is a target's name, such as api; the URL belongs in the environment.");
}

export async function printDiff(proposal: Proposal): Promise<void> {
  const diff = (await import('../../authoring/writer/diff.ts')).diffOf(proposal);
  if (!process.stdout.isTTY) return print(diff);
  const style = outputStyle();
  const colors: Record<string, (text: string) => string> = { '+': style.green, '-': style.red, '@': style.dim };
  const lines = diff.split(/\r?\n/).map((line) => (colors[line.charAt(0)] ?? String)(inert(line)));
  await print(lines.join('\n'));
}

/** Every command writes its tests through this, and its other files through `saveBeside`, so that `--pull-request` gets them. */
export const save = async (change: Change): Promise<Proposal> =>
  pendingRequest()?.hold(change) ?? (await import('../../authoring/writer/commit.ts')).commit(change);

export function saveBeside(file: string, content: string | Uint8Array): void {
  const request = pendingRequest();
  if (request) request.holdFile(file, content);
  else saveFile(file, content);
}

/** Writes a change, or for a dry run shows it, and says what became of its tests. */
export async function write(change: Change, dryRun?: boolean): Promise<Proposal> {
  const proposal = dryRun
    ? await (await import('../../authoring/writer/propose.ts')).propose(change)
    : await save(change);
  if (dryRun) await printDiff(proposal);
  const written = new Set([...proposal.added, ...proposal.updated]);
  const remarks = change.drafts
    .filter(({ test, comment }) => comment && written.has(test.key))
    .map(({ test, comment }) => `${test.enabled === false ? 'disabled' : 'note    '} ${test.key}: ${comment}`);
  sayFirst(remarks);
  sayFirst(proposal.kept.map((key) => `kept     ${key}: the test that has this key is not this command's to change`));
  sayFirst((proposal.keptParts ?? []).map((name) => `kept     ${name}: it has been edited`));

  const outcomes = (['added', 'updated', 'unchanged', 'kept'] as const).filter(
    (outcome) => proposal[outcome].length > 0,
  );
  const counts = outcomes.map((outcome) => `${plural(proposal[outcome].length, 'test')} ${outcome}`).join(', ');
  const files = proposal.files.map(({ file }) => file).join(', ');
  say(
    `${counts || 'No tests'}; ${dryRun || !files ? 'nothing was written' : `wrote ${files}${pendingRequest() ? ' for the pull request' : ''}`}.`,
  );
  return proposal;
}

export function sayFirst(lines: string[], most = 20): void {
  for (const line of lines.slice(0, most)) say(line);
  if (lines.length > most) say(`         and ${lines.length - most} more`);
}

/** Lists tests that were generated for this target before, but not this time. They are left for the user to remove. */
export function sayLeftOver({ manifest }: Proposal, { by, drafts }: Change, target: string): void {
  const keys = new Set(drafts.map(({ test }) => test.key));
  const left = manifest.tests.filter(
    ({ key, generated }) => generated?.by === by && key.startsWith(`${target}.`) && !keys.has(key),
  );
  sayFirst(left.map(({ key }) => `stale    ${key}: what it was written from is gone; remove it if that is meant`));
}
