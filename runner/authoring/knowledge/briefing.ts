/** What a model is told of some pages: their notes, and the steps of the tests that pass there. */
import type { Environment } from '../../../environments/environment.ts';
import { isRepeatableWithFixtures } from '../../../manifest-schema/tests.ts';
import type { Manifest, Results, Test } from '../../../manifest-schema/types.ts';
import type { RunOptions } from '../../engine/run.ts';
import { stringifyJson } from '../../values/json.ts';
import { pagesOf } from '../pages-of-tests.ts';
import { literalCredentialsIn } from '../safety/literals.ts';
import { withoutSecrets } from '../safety/outgoing.ts';
import { secretsOf } from '../safety/portability.ts';
import { trialRun } from '../trial.ts';
import { isAbout, type Note } from './notes.ts';

const MOST_TESTS = 12;
const ROOM = 40_000;

/** What a model is to work on. */
interface Topic {
  /** The tests whose pages it is about. */
  tests: Test[];
  /** Other pages that the model is told of. */
  pages?: string[];
  /** A requirement's title and use cases, which may name a page. */
  words?: string;
}

export class Knowledge {
  /** Whether each test that has been run passed. */
  readonly #passed = new Map<string, boolean>();

  constructor(
    readonly notes: Note[],
    readonly environment: Environment,
    readonly options: Pick<RunOptions, 'signal' | 'allowCommands' | 'artifacts' | 'onWarning'>,
  ) {}

  remember({ results }: Results): void {
    for (const { key, verdict } of results) this.#passed.set(key, verdict === 'passed');
  }

  /** A part of a prompt. To learn which tests pass, it runs a few that do not write. */
  async briefing(manifest: Manifest, { tests, pages: others = [], words = '' }: Topic): Promise<string> {
    const { environment } = this;
    const own = pagesOf(tests, environment);
    const pages = [...own, ...others];
    // Where no page is known, no note can be ruled out.
    const matching = this.notes.filter((note) => isNamedIn(words, note) || pages.some((path) => isAbout(note, path)));
    const notes = matching.length > 0 || pages.length > 0 || !words ? matching : this.notes;
    const isWanted = (path: string) => own.includes(path) || notes.some((note) => isAbout(note, path));
    const examples = manifest.tests
      .filter((test) => test.enabled !== false && this.#passed.get(test.key) !== false)
      .filter((test) => pagesOf([test], environment).some(isWanted))
      .filter((test) => isRepeatableWithFixtures(test) && literalCredentialsIn(test).length === 0)
      // What a person wrote tells more.
      .sort((a, b) => Number(Boolean(a.generated)) - Number(Boolean(b.generated)))
      .slice(0, MOST_TESTS);
    const untried = examples.map(({ key }) => key).filter((key) => !this.#passed.has(key));
    if (untried.length > 0) this.remember(await trialRun(manifest, untried, environment, this.options));

    const secrets = secretsOf(environment);
    const parts = [
      ...withoutSecrets(notes, secrets).map(describeNote),
      ...examples
        .filter(({ key }) => this.#passed.get(key))
        .map(({ key, steps }) => {
          const specs = steps.filter(({ definition }) => definition.opensPages).map(({ spec }) => spec);
          return `## The test ${key}, which passes\n${stringifyJson(withoutSecrets(specs, secrets))}`;
        }),
    ];
    let room = ROOM;
    const shown = parts.filter(({ length }) => {
      const fits = length <= room;
      if (fits) room -= length;
      return fits;
    });
    if (shown.length < parts.length)
      this.options.onWarning?.(`the model is shown ${shown.length} of ${parts.length} notes and passing tests`);
    return shown.map((part) => `\n\n${part}`).join('');
  }
}

/** "A member reads the roadmap" names `/roadmap`, and `/roadmap/**`. */
function isNamedIn(words: string, { path }: Note): boolean {
  const last = path.match(/\p{L}{3,}/gu)?.at(-1);
  return last !== undefined && words.toLowerCase().includes(last.toLowerCase().replace(/(?<=...)s$/, ''));
}

function describeNote({ path, text, steps }: Note): string {
  const gate = `To get past its gate, put exactly these steps after the step that opens it: ${stringifyJson(steps)}`;
  return [`## A note on the page ${path}`, text, steps.length > 0 && gate].filter(Boolean).join('\n');
}
