import { useState } from 'preact/hooks';
import { isRed } from '../../../manifest-schema/summary.ts';
import type { Evidence } from '../../../manifest-schema/types.ts';
import { visible } from '../../values/plain-text.ts';
import { StatusIcon } from './marks.tsx';

/** The address from which a page gets a piece of evidence, if it can. */
export type EvidenceSource = (evidence: Evidence) => string | undefined;

export function EvidenceOf({ evidence = [], sourceOf }: { evidence?: Evidence[]; sourceOf: EvidenceSource }) {
  const shots = evidence.filter(({ type, step }) => type === 'screenshot' && !step);
  const frames = evidence.filter(({ step }) => step);
  return (
    <>
      {shots.length > 0 && (
        <div class="screenshots">
          {shots.map((shot, index) => (
            <Screenshot key={`${index} ${shot.sha256}`} name={visible(shot.name)} source={sourceOf(shot)} />
          ))}
        </div>
      )}
      {frames.length > 0 && <Film frames={frames} sourceOf={sourceOf} />}
      {evidence.map(
        (item) => item.type === 'trace' && <Trace key={item.sha256} trace={item} source={sourceOf(item)} />,
      )}
    </>
  );
}

function Screenshot({ name, source }: { name: string; source?: string }) {
  const [isMissing, setMissing] = useState(false);
  if (!source || isMissing)
    return <p class="place">{`The screenshot "${name}" is ${isMissing ? 'missing' : 'not included'}.`}</p>;
  return (
    <figure>
      <label>
        <input type="checkbox" aria-label={`Enlarge ${name}`} />
        <img src={source} alt={`Screenshot: ${name}`} loading="lazy" onError={() => setMissing(true)} />
      </label>
      <figcaption>{name}</figcaption>
    </figure>
  );
}

/** Without a script, its frames stand side by side. `playFilms` makes it a player, which starts at the failure. */
function Film({ frames, sourceOf }: { frames: Evidence[]; sourceOf: EvidenceSource }) {
  const failing = frames.findIndex(({ step }) => step && isRed(step.verdict));
  const first = failing < 0 ? frames.length - 1 : failing;
  return (
    <section class="film" aria-label="Film of the steps">
      {frames.map((frame, index) => {
        const [name, source] = [visible(frame.name), sourceOf(frame)];
        return (
          <figure key={`${index} ${frame.sha256}`} class={index === first ? 'shown' : undefined}>
            {source ? (
              <img src={source} alt={`After step ${name}`} />
            ) : (
              <p class="place">This picture is not included.</p>
            )}
            <figcaption>
              <StatusIcon of={frame.step?.verdict ?? 'passed'} /> {name}
            </figcaption>
          </figure>
        );
      })}
      <div class="controls">
        <button type="button">Play</button>
        <input type="range" aria-label="Step" min={0} max={frames.length - 1} defaultValue={String(first)} />
      </div>
    </section>
  );
}

function Trace({ trace, source }: { trace: Evidence; source?: string }) {
  const file = `trace-${trace.sha256.slice(0, 12)}.zip`;
  if (!source) return <p class="place">The trace is not included.</p>;
  return (
    <p class="command">
      <a href={source} download={file}>
        Download the trace
      </a>
      <span> and open it with </span>
      <code>npx playwright-core show-trace {file}</code>
    </p>
  );
}
