import type { Environment } from '../../../environments/environment.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { describeProblem, InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { didYouMean } from '../../../manifest-schema/suggest.ts';
import type { Manifest, Requirement } from '../../../manifest-schema/types.ts';
import { fieldsOf, isObject } from '../../values/values.ts';
import type { Knowledge } from '../knowledge/briefing.ts';
import type { Note } from '../knowledge/notes.ts';
import { withoutGates } from '../knowledge/without-gates.ts';
import { couldChangeData, heldBack } from '../safety/effects.ts';
import { checkedModelTest } from '../safety/model-tests.ts';
import { secretsOf } from '../safety/portability.ts';
import type { Story } from '../stories/types.ts';
import { sourceFor, useCaseTexts } from '../stories/use-cases.ts';
import type { Draft } from '../writer/drafts.ts';
import type { Change } from '../writer/propose.ts';
import { dataIn, type Model, modelOf } from './model.ts';
import { correctionPrompt, generationPrompt, storyPrompt } from './prompts.ts';
import { describeSurface, mappedPaths, type SurfaceOptions } from './surface.ts';
import { weakeningOf } from './weakening.ts';

export interface Generation extends SurfaceOptions {
  paths: string[];
  /** Where new tests go; see `Change`. */
  file?: string;
  requirement: string;
  environment: Environment;
  /** The name of a target that is a bare model. */
  model: string;
  /** With this, the valid tests of a first answer are kept if the model fails to correct the others. */
  onLateFailure?: (error: unknown) => void;
  /** Asks that model, where this process does not. */
  ask?: Model;
  /** Its use cases take the place of the manifest's. */
  story?: Story;
  knowledge?: Knowledge;
}

/** Has a model write tests for a requirement, as a change for `propose` or `commit`. Throws if it gives no valid test. */
export async function generateForRequirement(options: Generation): Promise<Change> {
  const { paths, file, requirement: id, story, knowledge } = options;
  const environment = withoutTarget(options.environment, story?.target);
  const { registry } = environment;
  const manifest = await loadManifest(paths, registry);
  const requirement = story ? { title: story.title, useCases: useCaseTexts(story) } : requirementOf(manifest, id);
  const model = options.ask ?? modelOf(environment, options.model, options);
  const tests = manifest.tests.filter((test) => test.requirement === id);
  const surface = await describeSurface(manifest, environment, options);
  const words = [id, requirement.title, ...(requirement.useCases ?? [])].join('\n');
  const briefing = await knowledge?.briefing(manifest, { tests, pages: mappedPaths(manifest, options), words });
  const prompt = generationPrompt(
    id,
    requirement,
    surface + (briefing ?? ''),
    tests.map(({ key }) => key),
    registry,
  ).concat(story ? storyPrompt(story) : '');

  const answer = await model(prompt);
  let { drafts, errors } = await readTests(answer, id, environment, story, knowledge?.notes);
  if (errors.length > 0) {
    const onFailure = drafts.length > 0 ? options.onLateFailure : undefined;
    const corrected = await model(correctionPrompt(prompt, answer, errors)).catch(onFailure);
    const second = await readTests(corrected ?? '', id, environment, story, knowledge?.notes);
    if (second.drafts.length > 0 || drafts.length === 0) ({ drafts, errors } = second);
  }
  const secrets = secretsOf(options.environment);
  const told = errors.map((error) => secrets.redact(error));
  if (drafts.length === 0)
    throw new Error(
      `the model gave no valid test in two tries, and nothing was written: ${told.slice(0, 5).join('; ')}`,
    );
  for (const error of told) options.onWarning?.(`one of the model's tests is left out: ${error}`);
  // A generated test replaces an old one only if it is no weaker, as in a review.
  const mayReplace: Change['mayReplace'] = (old, test) =>
    old.requirement === id && (test.enabled ?? true) === (old.enabled ?? true) && !weakeningOf(old, test);
  return {
    paths,
    file,
    drafts,
    by: 'model',
    mayReplace,
    secrets,
    registry,
    ...(story && listing(id, story, manifest)),
  };
}

const withoutTarget = (environment: Environment, name?: string): Environment => ({
  ...environment,
  targets: new Map([...environment.targets].filter(([other]) => other !== name)),
});

/** Once one requirement is listed all must be, so the others get their ids as titles. */
function listing(id: string, { title, useCases }: Story, { tests }: Manifest): Partial<Change> {
  const others = Object.fromEntries(tests.map(({ requirement }) => [requirement, { title: requirement }]));
  const titles = [...new Set(useCases.map(({ title, place }) => title || place))];
  return { requirements: { ...others, [id]: { title, useCases: titles } }, startsList: true };
}

function requirementOf({ requirements = {} }: Manifest, id: string): Requirement {
  const requirement = Object.hasOwn(requirements, id) && requirements[id];
  if (requirement) return requirement;
  throw new InvalidInput(
    `the requirement "${id}" is not listed under "requirements"${didYouMean(id, Object.keys(requirements))}`,
  );
}

async function readTests(
  answer: string,
  requirement: string,
  environment: Environment,
  story?: Story,
  notes: Note[] = [],
) {
  const drafts = new Map<string, Draft>();
  const errors: string[] = [];
  const data = await dataIn(answer).catch((error) => void errors.push(...problemsOf(error).map(describeProblem)));
  const written = data === undefined ? [] : [(isObject(data) && data.tests) || data].flat();
  if (data && written.length === 0) errors.push('the answer has no tests');
  for (const [index, item] of written.entries()) {
    try {
      const test = await checkedModelTest(
        isObject(item)
          ? Object.assign({ key: item.key, requirement }, item, { requirement, useCase: undefined })
          : item,
        environment,
      );
      if (drafts.has(test.key))
        throw new InvalidInput([{ path: 'tests[0].key', message: `duplicate key: "${test.key}"` }]);
      const mayWrite = couldChangeData(withoutGates(test, notes, environment));
      const draft: Draft = mayWrite ? heldBack({ test: test.written }, environment.registry) : { test: test.written };
      const source = story && sourceFor(story, fieldsOf(item).useCase, test.name);
      if (source) draft.test = { ...draft.test, generated: { by: 'model', hash: 'to come', source } };
      drafts.set(test.key, draft);
    } catch (error) {
      errors.push(
        ...problemsOf(error).map((problem) => describeProblem(problem).replace('tests[0]', `tests[${index}]`)),
      );
    }
  }
  return { drafts: [...drafts.values()], errors };
}
