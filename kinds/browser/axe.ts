/** Runs axe-core in a page and its frames. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type Axe from 'axe-core';
import type { ElementHandle, Frame, JSHandle } from 'playwright-core';
import { didYouMean } from '../../manifest-schema/suggest.ts';
import { launcher } from '../../runner/files/installation.ts';
import type { Element } from './element-format.ts';
import { showsNothing } from './elements.ts';
import { listing, singleMatch } from './matches.ts';
import { FatalStepError, quote, StepFailure } from './step-failure.ts';
import { StepTimer } from './step-timer.ts';
import { AT_ONCE } from './waits.ts';

/** One look at a large page can take longer than a whole step may wait. */
const AUDIT_MS = 30_000;
const PAUSE_MS = 200;

type Wanted = { element?: Element; failing: Axe.ImpactValue[]; ignore: string[] };
type Loaded = JSHandle<typeof Axe>;

const source = readFileSync(createRequire(launcher).resolve('axe-core/axe.min.js'), 'utf8');
/** Evaluated, so that no Content Security Policy applies. The parameters keep it from the page's module loader. */
const loader = `((define, module) => { ${source}\n; return window.axe })()`;
const load = (frame: Frame): Promise<Loaded> => frame.evaluateHandle(loader);

/** A rule's id is words and dashes. */
const isSelector = (entry: string) => /[#.[>:*]/.test(entry);

export async function untilAccessible(wanted: Wanted, timer: StepTimer): Promise<void> {
  const { element, failing, ignore } = wanted;
  const { session, cancellation, timeoutMs, frameSelector } = timer;
  const scopeIn = async (frame: Frame) => {
    await timer.assertNotBlank(frame);
    if (await showsNothing(frame)) throw new StepFailure('the page shows nothing, so there is nothing to check');
    if (element === undefined) return undefined;
    return singleMatch(frame, element).catch((error) => {
      throw error instanceof StepFailure
        ? new StepFailure(error.message, { ...error.details, verdict: 'error' })
        : error;
    });
  };
  for (;;) {
    await timer.until('absence', scopeIn);
    const patient = new StepTimer(session, cancellation, Math.max(timeoutMs, AUDIT_MS), frameSelector);
    const violations = await patient.until('nothing', async (frame) =>
      audit(frame, await (await scopeIn(frame))?.elementHandle(AT_ONCE), ignore),
    );
    const found = violations.flatMap(({ id, help, nodes }) =>
      nodes
        .filter((node) => failing.includes(node.impact ?? 'critical'))
        .map((node) => `${id} (${node.impact}) at ${placeOf(node)}: ${help}`),
    );
    if (found.length === 0) return;
    if (timer.remainingMs <= 0) {
      const count = found.length === 1 ? '1 violation' : `${found.length} violations`;
      throw new StepFailure(`${count}: ${listing(found)}`, { expected: [], actual: found });
    }
    await cancellation.sleep(PAUSE_MS);
  }
}

/** axe-core cuts and escapes the attribute values in a selector, and redaction would not know a secret in that form. */
function placeOf({ target, ancestry = [] }: Axe.NodeResult): string {
  const quotesData = /\[(?!(type|name|role|for|data-testid)=)/;
  const byPosition = ancestry.flat();
  return target
    .flat()
    .map((selector, at) => (quotesData.test(selector) ? byPosition[at] : selector))
    .join(' >> ');
}

async function audit(frame: Frame, scope: ElementHandle | null | undefined, ignore: string[]): Promise<Axe.Result[]> {
  const axe = await load(frame);
  const known = await axe.evaluate((axe) => axe.getRules().map(({ ruleId }) => ruleId));
  const rules = ignore.filter((entry) => !isSelector(entry));
  const unknown = rules.find((rule) => !known.includes(rule));
  if (unknown !== undefined)
    throw new FatalStepError(`${quote(unknown)} in ignore is not a rule of axe-core${didYouMean(unknown, known)}`);
  const options: Axe.RunOptions = {
    rules: Object.fromEntries(rules.map((rule) => [rule, { enabled: false }])),
    resultTypes: ['violations'],
    ancestry: true,
    // It would fetch style sheets, and the test would answer for those requests.
    preload: false,
  };
  const context = await frame.evaluateHandle(
    ({ scope, exclude }) => ({ ...(scope && { include: [scope] }), exclude }) as Axe.ContextObject,
    { scope, exclude: ignore.filter(isSelector) },
  );
  const parts = await partsOf(axe, context, options);
  const violations = await axe.evaluate(
    async (axe, { parts, options }) =>
      JSON.stringify(
        (
          await axe.finishRun(
            parts.map((part) => JSON.parse(part)),
            options,
          )
        ).violations,
      ),
    { parts, options },
  );
  return JSON.parse(violations);
}

/** The results of a frame and then of those in it, as JSON, in the order that `finishRun` wants. */
async function partsOf(axe: Loaded, context: JSHandle, options: Axe.RunOptions): Promise<string[]> {
  const inner = await axe.evaluateHandle((axe, context) => axe.utils.getFrameContexts(context), context);
  const parts = [
    await axe.evaluate(async (axe, { context, options }) => JSON.stringify(await axe.runPartial(context, options)), {
      context,
      options,
    }),
  ];
  for (const entry of (await inner.getProperties()).values()) {
    const owner = await axe.evaluateHandle((axe, { frameSelector }) => axe.utils.shadowSelect(frameSelector), entry);
    const frame = await checkableFrame(owner.asElement());
    if (!frame) parts.push('null');
    else {
      const own = await entry.evaluate(({ frameContext }) => frameContext);
      parts.push(...(await partsOf(await load(frame), await frame.evaluateHandle((own) => own, own), options)));
    }
  }
  return parts;
}

/** No timer fires in a frame whose scripts are off, so axe-core would never end there. */
async function checkableFrame(owner: ElementHandle | null): Promise<Frame | undefined> {
  const frame = await owner?.contentFrame();
  const sandbox = await owner?.getAttribute('sandbox');
  const hasScripts = typeof sandbox !== 'string' || /allow-scripts/i.test(sandbox);
  return frame && hasScripts && !/^(chrome-error:|$)/.test(frame.url()) ? frame : undefined;
}
