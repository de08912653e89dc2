/** Reads a folder of Markdown notes, each about the pages that its `path` matches. */
import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '../../../environments/environment.ts';
import { matchesPath } from '../../../kinds/browser/path-glob.ts';
import type { BrowserStep } from '../../../kinds/browser/steps.ts';
import { type Finding, InvalidInput, type Problem, problemsOf } from '../../../manifest-schema/problems.ts';
import { readText, Source } from '../../../manifest-schema/source/source.ts';
import { didYouMean } from '../../../manifest-schema/suggest.ts';
import { isObject } from '../../values/values.ts';
import { secretsOf } from '../safety/portability.ts';
import { checkedGate } from './gate-steps.ts';

export interface Note {
  file: string;
  /** A glob. */
  path: string;
  /** They get past a gate on the page, and each has `allowPost`. */
  steps: BrowserStep[];
  text: string;
}

/** `/{a,b}` stands for two globs. */
export function alternativesOf(glob: string): string[] {
  const [, start, choices, end] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/s.exec(glob) ?? [];
  return choices?.split(',').flatMap((choice) => alternativesOf(start + choice + end)) ?? [glob];
}

/** `/admin/**` is also about `/admin`. A fragment, such as the route in `/#/orders`, counts only for a glob that has one. */
export function isAbout({ path: glob }: Note, path: string): boolean {
  const plain = (text: string) => (glob.includes('#') ? text.replace('#', '%23') : text);
  const url = new URL(`http://page/${plain(path).replace(/^\//, '')}`);
  // Servers differ on whether a page's path ends in a slash.
  return alternativesOf(glob).some((whole) => {
    const bare = whole.replace(/(?<=.)\/(\*\*)?$/, '');
    return [whole, bare, `${bare}/`].some((one) => matchesPath(plain(one), url));
  });
}

/**
 * The notes in a folder and below it, in the order of their names. `arePerformed` says that their placeholders need values.
 * Throws `InvalidInput` with every problem.
 */
export async function readNotes(folder: string, environment: Environment, arePerformed = false): Promise<Note[]> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new InvalidInput([{ file: folder, message: 'there is no such folder of notes' }]);
  const files = (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => /\.(md|markdown)$/i.test(name) && !/(^|[\\/])(\.|node_modules[\\/])/.test(name))
    .sort()
    .map((name) => join(folder, name));
  const notes: Note[] = [];
  const problems: Problem[] = [];
  for (const file of files) {
    const read = await readNote(file, environment, arePerformed).catch(problemsOf);
    if (Array.isArray(read)) problems.push(...read);
    else if (read) notes.push(read);
  }
  const secrets = secretsOf(environment);
  // No line is quoted, as what is wrong with it may be a password.
  if (problems.length > 0)
    throw new InvalidInput(
      problems.map(({ file, line, column, message }) => ({ file, line, column, message: secrets.redact(message) })),
    );
  if (notes.length === 0) throw new InvalidInput([{ file: folder, message: 'this folder holds no note (.md)' }]);
  return notes;
}

async function readNote(file: string, environment: Environment, arePerformed: boolean): Promise<Note | undefined> {
  const whole = readText(file).replace(/\r\n?/g, '\n');
  const refuse = (message: string) => new InvalidInput([{ file, line: 1, column: 1, message }]);
  const opening = /^\s*---[ \t]*$/m.exec(whole);
  if (opening?.index !== 0) {
    if (/^readme\./i.test(basename(file))) return undefined;
    throw refuse('a note starts with front matter: a line of ---, then "path: /a/page", then --- again');
  }
  const rest = whole.slice(opening[0].length);
  const closing = /\n(---|\.\.\.)[ \t]*$/m.exec(rest);
  if (!closing) throw refuse('the front matter has no closing line of ---');
  // The opening's line ends are kept, so that lines have their numbers.
  const source = new Source(file, `${opening[0].replace(/[^\n]/g, '')}${rest.slice(0, closing.index)}\n`);
  const { value } = source.text.trim() ? await source.parse() : { value: {} };
  if (!isObject(value)) throw refuse('the front matter must be a map with "path" and, if there is a gate, "steps"');

  const { path, steps: written, ...others } = value;
  // Other tools keep a title or tags here, so only what looks like a slip is refused.
  const findings: Finding[] = Object.keys(others).flatMap((key) => {
    const hint = didYouMean(key, ['path', 'steps']);
    return hint ? { segments: [key], atKey: true, message: `unknown key "${key}"${hint}` } : [];
  });
  if (path === undefined) findings.push({ segments: [], message: 'a note needs "path", such as /orders/**' });
  else if (typeof path !== 'string' || !/^(\/|\*\*)/.test(path))
    findings.push({ segments: ['path'], message: '"path" must be a glob that starts with /, such as /orders/**' });
  const gate = written === undefined ? { steps: [], findings: [] } : checkedGate(written, environment, arePerformed);
  findings.push(...gate.findings);
  if (findings.length > 0) throw new InvalidInput(findings.map((finding) => source.problem(finding)));
  return { file, path: path as string, steps: gate.steps, text: rest.slice(closing.index + closing[0].length).trim() };
}
