import { HTTPException } from 'hono/http-exception';
import { isModel } from '../../../kinds/agent/definition.ts';
import { operatorNames, operators } from '../../../manifest-schema/operators.ts';
import { InvalidInput, problemsOf } from '../../../manifest-schema/problems.ts';
import { isRepeatable } from '../../../manifest-schema/tests.ts';
import type { Test, Trigger } from '../../../manifest-schema/types.ts';
import { addition } from '../../authoring/add/add-test.ts';
import { formsOf } from '../../authoring/add/forms.ts';
import { generateForRequirement } from '../../authoring/model/generate.ts';
import { secretsOf } from '../../authoring/safety/portability.ts';
import { commit } from '../../authoring/writer/commit.ts';
import { diffOf } from '../../authoring/writer/diff.ts';
import { type Change, type Proposal, propose } from '../../authoring/writer/propose.ts';
import { planTests } from '../../engine/plan.ts';
import { messageOf } from '../../errors/target-error.ts';
import type { ProjectSnapshot, ServedProject } from '../project.ts';
import { notFound } from '../requests.ts';
import type { Runs } from '../runs.ts';
import type { ServerSettings } from '../settings.ts';
import type { Choices, Offer, TestForm, Trial, Written } from './api.ts';
import { testOfForm } from './form.ts';
import { Pending } from './pending.ts';
import { tryOut } from './trial.ts';

/** Where one served project's tests are written. They go to the files that the server was started with, and no others. */
export class AuthoringService {
  readonly #pending = new Pending<Change>();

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
    return {
      targets: targets.map((target) => ({ name: target.name, type: target.type, isModel: isModel(target) })),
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
    return tryOut(await propose(await this.#addition(form, snapshot)), snapshot, this.settings, signal);
  }

  async add(form: TestForm): Promise<Written> {
    const proposal = await commit(await this.#addition(form, await this.#snapshot()));
    // Its trial may have changed data, or cost a model's run, a moment ago.
    return this.#putInForce(proposal, 'manual', isRepeatable);
  }

  async generate(requirement: string, model: string, signal: AbortSignal): Promise<Offer> {
    const { environment } = await this.#snapshot();
    const warnings: string[] = [];
    const change = await generateForRequirement({
      ...{ paths: this.served.source.paths, requirement, environment, model, signal },
      allowCommands: this.settings.suiteOptions.allowCommands,
      onWarning: (warning) => warnings.push(warning),
    });
    const proposal = await propose(change);
    // Whatever becomes of the files meanwhile, an approval writes no test that the diff did not show.
    const shown = keysOf(proposal);
    const drafts = change.drafts.filter(({ test }) => shown.includes(test.key));
    return {
      id: drafts.length > 0 ? this.#pending.keep({ ...change, drafts }) : undefined,
      diff: this.redact(diffOf(proposal)),
      notes: [...warnings, ...notesOn(proposal)].map(this.redact),
    };
  }

  async approve(id: string): Promise<Written> {
    await this.#snapshot();
    const change = this.#pending.get(id) ?? notFound('these tests no longer wait for approval; write them again');
    const proposal = await commit(change);
    this.#pending.drop(id);
    return this.#putInForce(proposal, 'generation');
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

  async #addition(form: TestForm, { environment }: ProjectSnapshot): Promise<Change> {
    const change = await addition({
      paths: this.served.source.paths,
      test: await testOfForm(form, environment.registry),
      environment,
    });
    const { manifest, added } = await propose(change);
    const tests = manifest.tests.filter(({ key }) => added.includes(key)).map((test) => ({ ...test, enabled: true }));
    try {
      // A target of the wrong type would make the whole manifest invalid for this server.
      planTests(manifest, tests, environment);
    } catch (error) {
      throw new InvalidInput(problemsOf(error).map(({ message }) => ({ path: 'spec.target', message })));
    }
    return change;
  }

  /** Runs what was written, since health would pass over a failing test until it has a verdict. */
  async #putInForce(proposal: Proposal, trigger: Trigger, mayRun = (_: Test) => true): Promise<Written> {
    const written = { keys: keysOf(proposal), files: proposal.files.map(({ file }) => file), notes: notesOn(proposal) };
    if (written.keys.length === 0) return written;
    this.settings.log(`the Status page wrote ${written.keys.join(', ')} to ${written.files.join(', ')}`);
    const keys = proposal.manifest.tests
      .filter((test) => written.keys.includes(test.key) && test.enabled !== false && mayRun(test))
      .map(({ key }) => key);
    if (keys.length === 0) return this.served.reload().then(() => written);
    return this.runs.request(this.served, trigger, { keys }).then(
      ({ runId }) => ({ ...written, runId }),
      (error) => ({ ...written, notes: [...written.notes, `Nothing was run: ${this.redact(messageOf(error))}`] }),
    );
  }
}

const keysOf = ({ added, updated }: Proposal) => [...added, ...updated];

const notesOn = ({ kept, unchanged }: Proposal) => [
  ...kept.map((key) => `${key} is left out: the test that has this key is not the model's to change`),
  ...unchanged.map((key) => `${key} is in the manifest already`),
];
