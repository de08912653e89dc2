import type { ComponentChildren } from 'preact';
import { summarize } from '../../../manifest-schema/summary.ts';
import type { Results, TestResult } from '../../../manifest-schema/types.ts';
import { scopeText } from '../../health/scope.ts';
import type { RunSummary } from '../../health/types.ts';
import { visible } from '../../values/plain-text.ts';
import { anchorOf } from '../components/anchor.ts';
import { Bundle } from '../components/bundle.tsx';
import { EvidenceOf, type EvidenceSource } from '../components/evidence.tsx';
import { Empty, TopBar } from '../components/layout.tsx';
import { RunHeader } from '../components/runs.tsx';
import { byRequirement, Duration, Filters, RequirementCard, TestRow } from '../components/tests.tsx';
import { utcText } from '../components/text.ts';
import { hasBundle, headlineOf, requirementTitle } from '../headline.ts';
import { pageNotes } from '../page-notes.ts';
import { htmlFile } from './file.tsx';

type ScreenshotReader = (sha256: string) => Uint8Array | undefined;

/** The most bytes of screenshots in one page. Browsers are slow to open a file much larger. */
export const maxScreenshotBytes = 48 * 2 ** 20;

/** Limits that keep the page fast: later failures start collapsed, and past `bundles` are only summarised. */
const most = { open: 10, bundles: 500, rowsLaidOut: 300 };

interface Surroundings {
  navigation?: ComponentChildren;
  recorded?: RunSummary;
}

/** One run as one file. Every test is in the markup, so it reads and can be searched without scripts. */
export function renderHtml(
  document: Results,
  read: ScreenshotReader,
  { navigation, recorded }: Surroundings = {},
): string {
  const { results } = document;
  const subject = scopeText(document);
  const sourceOf = embedder(read);
  const failures = results.filter(hasBundle);
  const opened = new Set(failures.slice(0, most.open));
  const detailed = new Set([...failures, ...results.filter(hasDetails)].slice(0, most.bundles));

  // A component, so that each row's elements are made as it is written, and are not all held at once.
  const Row = ({ result }: { result: TestResult }) => (
    <TestRow
      test={result}
      open={opened.has(result)}
      measures={<Duration result={result} />}
      action={<Link to={result.key} />}
    >
      {detailed.has(result) ? <Bundle result={result} sourceOf={sourceOf} /> : brief(result, sourceOf)}
    </TestRow>
  );
  return htmlFile(
    `${headlineOf(document, recorded).word}: ${subject}`,
    <>
      <TopBar>{navigation ?? 'Run report'}</TopBar>
      <main class={results.length > most.rowsLaidOut ? 'long' : undefined}>
        <RunHeader run={document} recorded={recorded} subject={visible(subject)} time={utcText(document.finishedAt)} />
        {results.length > 0 ? <Filters tests={results} /> : <Empty>This run has no tests.</Empty>}
        {byRequirement(results).map(({ id, tests }) => (
          <RequirementCard key={id} id={id} title={requirementTitle(document, id)} summary={summarize(tests).summary}>
            {tests.map((result) => (
              <Row key={result.key} result={result} />
            ))}
          </RequirementCard>
        ))}
        <div id="no-match" hidden>
          <Empty>No test matches.</Empty>
        </div>
      </main>
    </>,
  );
}

const Link = ({ to }: { to: string }) => (
  // biome-ignore lint/a11y/useAnchorContent: its sign is drawn by the style, and its label names it
  <a class="action" href={`#${anchorOf(to)}`} aria-label="Link to this test" />
);

const hasDetails = (result: TestResult) =>
  !hasBundle(result) &&
  (result.assertions?.length || result.steps?.length || result.evidence?.length || result.subject);

const brief = (result: TestResult, sourceOf: EvidenceSource) =>
  (hasBundle(result) || Boolean(result.evidence?.length)) && (
    <div class="bundle">
      {hasBundle(result) && <pre class="brief">{briefText(result)}</pre>}
      <EvidenceOf evidence={result.evidence} sourceOf={sourceOf} />
    </div>
  );

/** What a failure's row does not say already. */
function briefText(result: TestResult): string {
  const { source, failure, assertions = [], message = '' } = result;
  const others = assertions.map((assertion) => assertion.message).filter((text) => text && !message.includes(text));
  const lines = [
    source && `${source.file}:${source.line}:${source.column}`,
    failure?.call,
    ...others,
    ...pageNotes(result),
    failure?.rerun,
  ];
  return lines.flatMap((line) => (line ? visible(line) : [])).join('\n');
}

/** Embeds screenshots and traces until the page's room for them is used up. */
function embedder(read: ScreenshotReader): EvidenceSource {
  let left = maxScreenshotBytes;
  return ({ type, sha256 }) => {
    const bytes = left > 0 ? read(sha256) : undefined;
    left -= bytes?.length ?? 0;
    return (
      bytes &&
      `data:${type === 'trace' ? 'application/zip' : 'image/png'};base64,${Buffer.from(bytes).toString('base64')}`
    );
  };
}
