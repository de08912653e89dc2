import type { Environment } from '../../../environments/environment.ts';
import { loadManifest } from '../../../manifest-schema/load.ts';
import { describeProblem, InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { didYouMean } from '../../../manifest-schema/suggest.ts';
import type { Manifest, Requirement } from '../../../manifest-schema/types.ts';
import { isObject } from '../../values/values.ts';
import { heldBack } from '../safety/effects.ts';
import { checkedModelTest } from '../safety/model-tests.ts';
import { secretsOf } from '../safety/portability.ts';
import type { Draft } from '../writer/drafts.ts';
import type { Change } from '../writer/propose.ts';
import { dataIn, modelOf } from './model.ts';
import { correctionPrompt, generationPrompt } from './prompts.ts';
import { describeSurface, type SurfaceOptions } from './surface.ts';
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
}

/** Has a model write tests for a requirement, as a change for `propose` or `commit`. Throws if it gives no valid test. */
export async function generateForRequirement(options: Generation): Promise<Change> {
  const { paths, file, requirement: id, environment } = options;
  const { registry } = environment;
  const manifest = await loadManifest(paths, registry);
  const requirement = requirementOf(manifest, id);
  const model = modelOf(environment, options.model, options);
  const keys = manifest.tests.filter((test) => test.requirement === id).map((test) => test.key);
  const prompt = generationPrompt(
    id,
    requirement,
    await describeSurface(manifest, environment, options),
    keys,
    registry,
  );

  const answer = await model(prompt);
  let { drafts, errors } = await readTests(answer, id, environment);
  if (errors.length > 0) {
    const onFailure = drafts.length > 0 ? options.onLateFailure : undefined;
    const corrected = await model(correctionPrompt(prompt, answer, errors)).catch(onFailure);
    const second = await readTests(corrected ?? '', id, environment);
    if (second.drafts.length > 0 || drafts.length === 0) ({ drafts, errors } = second);
  }
  const secrets = secretsOf(environment);
  const told = errors.map((error) => secrets.redact(error));
  if (drafts.length === 0)
    throw new Error(
      `the model gave no valid test in two tries, and nothing was written: ${told.slice(0, 5).join('; ')}`,
    );
  for (const error of told) options.onWarning?.(`one of the model's tests is left out: ${error}`);
  // A generated test replaces an old one only if it is no weaker, as in a review.
  const mayReplace: Change['mayReplace'] = (old, test) =>
    old.requirement === id && (test.enabled ?? true) === (old.enabled ?? true) && !weakeningOf(old, test);
  return { paths, file, drafts, by: 'model', mayReplace, secrets, registry };
}

function requirementOf({ requirements = {} }: Manifest, id: string): Requirement {
  const requirement = Object.hasOwn(requirements, id) && requirements[id];
  if (requirement) return requirement;
  throw new InvalidInput(
    `the requirement "${id}" is not listed under "requirements"${didYouMean(id, Object.keys(requirements))}`,
  );
}

async function readTests(answer: string, requirement: string, environment: Environment) {
  const drafts = new Map<string, Draft>();
  const errors: string[] = [];
  const data = await dataIn(answer).catch((error) => void errors.push(...problemsOf(error).map(describeProblem)));
  const written = data === undefined ? [] : [(isObject(data) && data.tests) || data].flat();
  if (data && written.length === 0) errors.push('the answer has no tests');
  for (const [index, item] of written.entries()) {
    try {
      const test = await checkedModelTest(
        isObject(item) ? Object.assign({ key: item.key, requirement }, item, { requirement }) : item,
        environment,
      );
      if (drafts.has(test.key))
        throw new InvalidInput([{ path: 'tests[0].key', message: `duplicate key: "${test.key}"` }]);
      drafts.set(test.key, heldBack({ test: test.written }, environment.registry));
    } catch (error) {
      errors.push(
        ...problemsOf(error).map((problem) => describeProblem(problem).replace('tests[0]', `tests[${index}]`)),
      );
    }
  }
  return { drafts: [...drafts.values()], errors };
}
