import { HTTPException } from 'hono/http-exception';
import { isModel } from '../../../kinds/agent/definition.ts';
import { operatorNames, operators } from '../../../manifest-schema/operators.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { isRepeatable } from '../../../manifest-schema/tests.ts';
import type { Test, Trigger } from '../../../manifest-schema/types.ts';
import { addition } from '../../authoring/add/add-test.ts';
import { formsOf } from '../../authoring/add/forms.ts';
import { generateForRequirement } from '../../authoring/model/generate.ts';
import type { Model } from '../../authoring/model/model.ts';
import { withoutSecrets } from '../../authoring/safety/outgoing.ts';
import { secretsOf } from '../../authoring/safety/portability.ts';
import { commit } from '../../authoring/writer/commit.ts';
import { diffOf } from '../../authoring/writer/diff.ts';
import { type Change, type Proposal, propose } from '../../authoring/writer/propose.ts';
import { remarksIn } from '../../authoring/writer/remarks.ts';
import { planTests } from '../../engine/plan.ts';
import { messageOf } from '../../errors/target-error.ts';
import { isForFleet } from '../../fleet/sizing.ts';
import type { ProjectSnapshot, ServedProject } from '../project.ts';
import { notFound } from '../requests.ts';
import type { Runs } from '../runs.ts';
import type { ServerSettings } from '../settings.ts';
import type { Choices, Offer, TestForm, Trial, Written } from './api.ts';
import { readForm } from './form.ts';
import { checkRunnable, whyNotRun } from './obstacles.ts';
import { Pending } from './pending.ts';
import { reviewRun } from './review.ts';
import { tryOut } from './trial.ts';

/** Where one served project's tests are written. They go to the files that the server was started with, and no others. */
export class AuthoringService {
  readonly #pending = new Pending<Change & { reviewer?: string }>();
  readonly #reviews = new Pending<{ offer: Promise<Offer>; stop: AbortController }>();

  constructor(
    readonly served: ServedProject,
    readonly settings: ServerSettings,
    readonly runs: Runs,
  ) {}

  redact = (text: string) => secretsOf(this.served.snapshot.environment).redact(text);

  async choices(requirement: string): Promise<Choices> {
    const { manifest, environment } = await this.#snapshot();
    const listed = Object.entries(manifest.requirements ?? {}).find(([id]) => id === requirement)?.[1];
    const targets = [...environment.targets.values()];
    const ofWorkers = (await this.settings.fleet?.modelsFor(environment.name)) ?? [];
    return {
      targets: [
        ...ofWorkers.map((name) => ({ name, type: 'agent', isModel: true })),
        ...targets
          .filter(({ name }) => !ofWorkers.includes(name))
          .map((target) => ({ name: target.name, type: target.type, isModel: isModel(target) })),
      ],
      kinds: formsOf(environment.registry).map(({ targetTypes, defaultTarget = 'api', ...form }) => {
        const names = targets.filter(({ type }) => targetTypes.includes(type)).map(({ name }) => name);
        return { ...form, targets: names.sort((a, b) => Number(b === defaultTarget) - Number(a === defaultTarget)) };
      }),
      operators: Object.fromEntries(operatorNames.map((name) => [name, operators[name].operand !== 'none'])),
      useCases: listed && (listed.useCases ?? []).map(this.redact),
    };
  }

  async trial(form: TestForm, signal: AbortSignal): Promise<Trial> {
    const snapshot = await this.#snapshot();
    const { proposal } = await this.#addition(form, snapshot);
    return tryOut(proposal, snapshot, this.settings, signal);
  }

  async add(form: TestForm): Promise<Written> {
    const { change, proposal } = await this.#addition(form, await this.#snapshot());
    checkCommentsKept(change, proposal);
    // Its trial may have changed data, or cost a model's run, a moment ago.
    return this.#write(change, proposal, 'manual', isRepeatable);
  }

  async generate(requirement: string, model: string, signal: AbortSignal): Promise<Offer> {
    const { environment } = await this.#snapshot();
    const warnings: string[] = [];
    const change = await generateForRequirement({
      ...{ paths: this.served.source.paths, requirement, environment, model, signal },
      ask: this.#onFleet(model, signal),
      allowCommands: this.settings.suiteOptions.allowCommands,
      onWarning: (warning) => warnings.push(warning),
    });
    return this.#offer({ ...change, reviewer: model }, warnings);
  }

  async review(id: string, signal: AbortSignal): Promise<Offer> {
    const { offer, stop } = this.#reviews.get(id) ?? notFound('this review is no longer kept');
    signal.addEventListener('abort', () => stop.abort());
    return offer;
  }

  #onFleet(model: string, signal: AbortSignal): Model | undefined {
    const { fleet } = this.settings;
    const secrets = secretsOf(this.served.snapshot.environment);
    if (!fleet) return undefined;
    return async (prompt) => {
      // An archive has no queue library, so only a server with a fleet may load it.
      const { askFleet } = await import('../../fleet/questions.ts');
      return askFleet(fleet, this.served, { model, prompt: withoutSecrets(prompt, secrets) }, signal);
    };
  }

  /** Its offer has no reviewer, so there is one review. */
  #startReview(runId: string, reviewer: string): string | undefined {
    const stop = new AbortController();
    const model = this.#onFleet(reviewer, stop.signal);
    if (!model) return undefined;
    const reviewed = reviewRun(this.settings.store, this.served, runId, model, stop.signal);
    const offer = reviewed.then(({ change, notes }) => this.#offer(change, notes));
    offer.catch((error) => this.settings.warn(`a review did not end: ${this.redact(messageOf(error))}`));
    return this.#reviews.keep({ offer, stop });
  }

  async #offer(change: Change & { reviewer?: string }, warnings: string[]): Promise<Offer> {
    const proposal = await propose(change);
    // Whatever becomes of the files meanwhile, an approval writes no test that the diff did not show.
    const shown = keysOf(proposal);
    const drafts = change.drafts
      .filter(({ test }) => shown.includes(test.key))
      .map((draft) => ({ ...draft, onlyReplaces: proposal.updated.includes(draft.test.key) }));
    return {
      id: drafts.length > 0 ? this.#pending.keep({ ...change, drafts }) : undefined,
      diff: this.redact(diffOf(proposal)),
      notes: [...warnings, ...notesOn(proposal)].map(this.redact),
    };
  }

  async approve(id: string): Promise<Written> {
    const { environment } = await this.#snapshot();
    const change = this.#pending.get(id) ?? notFound('these tests no longer wait for approval; write them again');
    // A target may have changed its type meanwhile.
    const proposal = await propose(change);
    planTests(proposal.manifest, testsOf(proposal), environment);
    const written = await this.#write(change, proposal, 'generation');
    this.#pending.drop(id);
    return {
      ...written,
      reviewId: written.runId && change.reviewer && this.#startReview(written.runId, change.reviewer),
    };
  }

  discard(id: string): void {
    this.#pending.drop(id);
  }

  /** The files as they are now. While they are invalid, a test that is written to them would not come into force. */
  async #snapshot(): Promise<ProjectSnapshot> {
    await this.served.reload();
    const { snapshot, invalidEdit } = this.served;
    if (!invalidEdit) return snapshot;
    throw new HTTPException(409, { message: `an edit is invalid; put it right first: ${invalidEdit[0]}` });
  }

  async #addition(form: TestForm, { environment }: ProjectSnapshot) {
    const change = await addition({
      paths: this.served.source.paths,
      ...(await readForm(form, environment.registry)),
      environment,
    });
    const proposal = await propose(change);
    for (const test of testsOf(proposal)) checkRunnable(proposal.manifest, test, environment);
    return { change, proposal };
  }

  /** Also runs what was written, since health would pass over a failing test until it has a verdict. */
  async #write(change: Change, proposed: Proposal, trigger: Trigger, mayRun = (_: Test) => true): Promise<Written> {
    const proposal = await commit(change, proposed);
    const written = { keys: keysOf(proposal), files: proposal.files.map(({ file }) => file), notes: notesOn(proposal) };
    if (written.keys.length === 0) return written;
    this.settings.log(`the Status page wrote ${written.keys.join(', ')} to ${written.files.join(', ')}`);
    const tests = testsOf(proposal);
    const keys = tests.filter((test) => test.enabled !== false && mayRun(test)).map(({ key }) => key);
    const { allowCommands } = this.settings.suiteOptions;
    for (const plan of planTests(proposal.manifest, tests, this.served.snapshot.environment, { allowCommands })) {
      const { comment } = change.drafts.find(({ test }) => test.key === plan.test.key) ?? {};
      // What this server lacks, a worker may have.
      const skip = this.settings.fleet && isForFleet(plan.test) ? undefined : plan.skip;
      const reason = whyNotRun({ ...plan, skip }, keys.includes(plan.test.key), comment);
      if (reason) written.notes.push(this.redact(reason));
    }
    if (keys.length === 0) return this.served.reload().then(() => written);
    return this.runs.request(this.served, trigger, { keys }).then(
      ({ runId }) => ({ ...written, runId }),
      (error) => ({ ...written, notes: [...written.notes, `Nothing was run: ${this.redact(messageOf(error))}`] }),
    );
  }
}

const keysOf = ({ added, updated }: Proposal) => [...added, ...updated];

const testsOf = (proposal: Proposal) => proposal.manifest.tests.filter(({ key }) => keysOf(proposal).includes(key));

const notesOn = ({ kept, unchanged, manifest }: Proposal) => [
  ...kept.map((key) =>
    manifest.tests.some((test) => test.key === key)
      ? `${key} is left out: the test that has this key is not the model's to change`
      : `${key} is left out: it was deleted after the model was asked`,
  ),
  ...unchanged.map((key) => `${key} is in the manifest already`),
];

/** JSON has no place for comments, nor has a list of tests in brackets. */
function checkCommentsKept({ drafts }: Change, { files }: Proposal): void {
  if (!drafts.some(({ remarks }) => remarks?.length)) return;
  for (const { file, before = '', after } of files) {
    if (remarksIn(after).length > remarksIn(before).length) continue;
    throw new InvalidInput(`${file} has its tests in brackets, where comments would be lost; take the comments out`);
  }
}
