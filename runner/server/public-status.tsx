/** The page that `--public-status` opens to anyone. Of a project it takes only titles, states and times: not even its name. */
import { renderToString } from 'preact-render-to-string';
import { isRed } from '../../manifest-schema/summary.ts';
import type { Scope, TestStatus } from '../health/types.ts';
import { Banner, Empty } from '../reports/components/layout.tsx';
import { Pill, StatusIcon } from '../reports/components/marks.tsx';
import { defaultWindow, type Uptime, windows } from '../uptime/types.ts';
import { groupBy } from '../values/grouping.ts';
import { visible } from '../values/plain-text.ts';
import { page } from './page/index.ts';
import { DayBars, Legend, Share } from './page/uptime-figures.tsx';
import type { ProjectStates } from './project-states.ts';

const cacheMs = 5000;
const looks = {
  red: { word: 'Down', headline: 'Something is down' },
  amber: { word: 'Not checked', headline: 'Not everything is checked' },
  green: { word: 'Up', headline: 'Everything is up' },
};
type Tone = keyof typeof looks;
type Line = { title: string; tone: Tone; uptime: Uptime };

const worstOf = (tones: Tone[]) => (Object.keys(looks) as Tone[]).find((tone) => tones.includes(tone)) ?? 'amber';
const toneOf = ({ verdict, unchecked }: TestStatus): Tone | [] =>
  isRed(verdict) ? 'red' : unchecked ? 'amber' : verdict === 'passed' ? 'green' : [];

async function linesOf(states: ProjectStates, scope: Scope): Promise<Line[]> {
  const { requirements } = await states.settings.store.uptime(scope, defaultWindow, { listsTests: false });
  const { tests, crashed, stale } = await states.status(scope);
  const testsOf = groupBy(tests, (test) => test.requirement);
  return requirements.flatMap((uptime) => {
    const tones = (testsOf.get(uptime.id) ?? []).flatMap(toneOf);
    if (tones.length === 0) return [];
    if (crashed || stale) tones.push('amber');
    return { title: uptime.title || 'Untitled requirement', tone: worstOf(tones), uptime };
  });
}

const Requirement = ({ title, tone, uptime }: Line) => (
  <div class="uptime-row">
    <span class="marked">
      <StatusIcon of={tone} /> <b>{visible(title)}</b> <Pill tone={tone}>{looks[tone].word}</Pill>
    </span>
    <Share of={uptime} />
    <DayBars days={uptime.days} />
  </div>
);

async function render(states: ProjectStates): Promise<string> {
  const projects: Line[][] = [];
  // Why a store cannot be read is not for the public.
  for (const scope of states.settings.projects) projects.push(await linesOf(states, scope).catch(() => []));
  const tone = worstOf(projects.map((lines) => worstOf(lines.map((line) => line.tone))));
  const body = (
    <main class="public">
      <Banner tone={tone} word={looks[tone].headline} subject="Status">
        <p>
          As of {new Date().toISOString().slice(0, 16).replace('T', ' ')} UTC, with the uptime of the last{' '}
          {windows[defaultWindow]} days
        </p>
      </Banner>
      {projects.map((lines, index) => (
        <section key={index} class="card">
          {lines.length === 0 && <Empty>Nothing is known at the moment.</Empty>}
          {lines.map(Requirement)}
        </section>
      ))}
      <Legend />
    </main>
  );
  return page(looks[tone].headline, renderToString(body), '<meta http-equiv="refresh" content="60">\n');
}

/** Gives the page. All who ask while it is made, or soon after, share it, so that a crowd costs the store no more than one. */
export function publicPage(states: ProjectStates): () => Promise<string> {
  let cached: Promise<string> | undefined;
  return () => {
    cached ??= render(states).finally(() => setTimeout(() => (cached = undefined), cacheMs).unref());
    return cached;
  };
}
