import { readFileSync } from 'node:fs';
import type { Environment } from '../../../environments/environment.ts';
import { hashOf } from '../../../manifest-schema/hash.ts';
import { loadManifest, parseManifest } from '../../../manifest-schema/load.ts';
import { InvalidInput, type Problem, problemsOf } from '../../../manifest-schema/problems.ts';
import { isRed } from '../../../manifest-schema/summary.ts';
import { placeOf } from '../../../manifest-schema/tests.ts';
import type { Manifest, Results, TestResult } from '../../../manifest-schema/types.ts';
import { planTests } from '../../engine/plan.ts';
import { runManifest } from '../../engine/run.ts';
import { type Selection, selectTests } from '../../engine/select.ts';
import { builtFile } from '../../files/installation.ts';
import { decide } from '../../health/exit-code.ts';
import { plural } from '../../values/plain-text.ts';
import { addition } from '../add/add-test.ts';
import { dataIn } from '../model/model.ts';
import { heldBack } from '../safety/effects.ts';
import { checkedModelTest } from '../safety/model-tests.ts';
import { withoutRows } from '../safety/outgoing.ts';
import { commit } from '../writer/commit.ts';
import { diffOf } from '../writer/diff.ts';
import { checkedTests } from '../writer/drafts.ts';
import type { Call } from './progress.ts';

/** What is fixed when the server starts. No call can change it. */
export interface McpSettings {
  paths: string[];
  environment: Environment;
  allowCommands?: boolean;
  allowSkips?: boolean;
  /** Records a run, if there is a store. */
  record(results: Results, manifest: Manifest): Promise<unknown>;
  /** The health of a project in this environment. */
  health(project: string): Promise<unknown>;
  /** The result that currently counts for a test in the stored health. */
  folded(project: string, key: string): Promise<TestResult | undefined>;
}

/** What an agent can do. The manifest is read again for each call, as the agent may have edited it. */
export class McpTools {
  /** Each test's newest result that was not a skip. */
  readonly #results = new Map<string, TestResult>();
  /** Runs are serialized, because they may start and stop the same targets. */
  #running: Promise<unknown> = Promise.resolve();

  constructor(readonly settings: McpSettings) {}

  #manifest = () => loadManifest(this.settings.paths, this.settings.environment.registry);

  async list({ offset = 0, limit = 200, ...selection }: Selection & { offset?: number; limit?: number }) {
    const manifest = await this.#manifest();
    const { tests } = selectTests(manifest.tests, selection);
    const shown = tests.slice(offset, offset + limit).map((test) => {
      const { key, requirement, name, kind, enabled = true, tags, generated } = test;
      const { file, line } = placeOf(test) ?? {};
      return { key, requirement, name, kind, enabled, tags, generatedBy: generated?.by, file, line };
    });
    return { project: manifest.project, total: tests.length, tests: shown, requirements: manifest.requirements };
  }

  schema = (format: string): unknown => JSON.parse(readFileSync(builtFile(`schemas/${format}.json`), 'utf8'));

  async validate({ manifest: text, test }: { manifest?: string; test?: unknown }) {
    const { registry } = this.settings.environment;
    try {
      const manifest =
        test !== undefined
          ? { project: 'draft', tests: await checkedTests([await asData(test)], registry) }
          : await (text === undefined ? this.#manifest() : parseManifest(text, registry));
      const plans = planTests(manifest, manifest.tests, this.settings.environment);
      const skipped = plans.flatMap(({ test, skip }) => (skip ? { key: test.key, ...skip } : []));
      return {
        valid: true,
        problems: [] as Problem[],
        tests: plans.length,
        skipped,
        passedOver: (manifest as Manifest).passedOver,
      };
    } catch (error) {
      return { valid: false, problems: problemsOf(error) };
    }
  }

  async add(written: unknown) {
    const { paths, environment } = this.settings;
    const checked = await checkedModelTest(await asData(written), environment);
    const { test, comment } = heldBack({ test: checked.written }, environment.registry);
    const proposal = await commit(await addition({ paths, test, comment, environment, by: 'model' }));
    return {
      added: test.key,
      enabled: test.enabled ?? true,
      note: comment && `${comment}, so a person must enable it`,
      diff: diffOf(proposal),
    };
  }

  run(selection: Selection, call: Call) {
    call.status = 'waiting for an earlier run';
    const turn = this.#running.then(() => this.#run(selection, call));
    this.#running = turn.catch(() => {});
    return turn;
  }

  idle = () => this.#running;

  rerun(keys: string[] | undefined, call: Call) {
    const wanted = keys?.length
      ? keys
      : [...this.#results.values()].filter(({ verdict }) => isRed(verdict)).map(({ key }) => key);
    if (wanted.length === 0)
      throw new InvalidInput('no test is red since this server started; give "keys", or call run_tests');
    return this.run({ keys: wanted }, call);
  }

  async failure(key: string): Promise<TestResult> {
    const result = this.#results.get(key) ?? (await this.#folded(key));
    if (!result) throw new InvalidInput(`"${key}" has no result yet; call run_tests first`);
    if (!result.failure) throw new InvalidInput(`"${key}" has no failure: its newest verdict is ${result.verdict}`);
    return result;
  }

  health = async () => this.settings.health((await this.#manifest()).project);

  async #folded(key: string): Promise<TestResult | undefined> {
    const { project, tests, registry } = await this.#manifest();
    const result = await this.settings.folded(project, key);
    // The test may have been edited since, so its spec now does not tell whether that run read rows.
    const unchanged = tests.find((test) => test.key === key && hashOf(test) === result?.specHash);
    return result && withoutRows(result, unchanged, registry);
  }

  async #run(selection: Selection, call: Call) {
    const { environment, allowCommands, allowSkips, record } = this.settings;
    call.status = 'starting';
    const manifest = await this.#manifest();
    let [done, total] = [0, 0];
    const count = () => {
      call.status = `${done} of ${plural(total, 'test')} done`;
    };
    const document = await runManifest(manifest, environment, {
      ...{ ...selection, allowCommands, allowSkips, signal: call.signal },
      onStart(selected) {
        total = selected.length;
        count();
      },
      onResult() {
        done++;
        count();
      },
    });
    const tests = new Map(manifest.tests.map((test) => [test.key, test]));
    const results = document.results.map((result) => withoutRows(result, tests.get(result.key), manifest.registry));
    for (const result of results) if (result.verdict !== 'skipped') this.#results.set(result.key, result);
    await record(document, manifest);
    const { runId, status, health, summary } = document;
    const { code: exitCode, why } = decide(document);
    // In a large run, the passes would crowd out what matters.
    const listed = results.length > 200 ? results.filter(({ verdict }) => verdict !== 'passed') : results;
    return {
      runId,
      status,
      health,
      exitCode,
      why,
      summary,
      results: listed.map(({ key, verdict, unexpected, message, durationMs }) => ({
        key,
        verdict,
        unexpected,
        message,
        durationMs,
      })),
    };
  }
}

const asData = (test: unknown) => (typeof test === 'string' ? dataIn(test) : test);
