import type { ComponentChildren } from 'preact';
import type { Tone } from '../headline.ts';
import { StatusIcon, type Summary, Tally } from './marks.tsx';

interface Parent {
  children?: ComponentChildren;
}

export const TopBar = ({ children }: Parent) => (
  <header class="top">
    <span class="brand">Verdict</span>
    {children}
  </header>
);

interface BannerProps extends Parent {
  tone: Tone;
  word: string;
  subject: ComponentChildren;
  summary?: Summary;
}

export const Banner = ({ tone, word, subject, summary, children }: BannerProps) => (
  <section class={`banner ${tone}`}>
    <StatusIcon of={tone} />
    <div class="headline">
      <h1>
        <span class="subject">{subject} </span>
        <span class="word" aria-live="polite">
          {word}
        </span>
      </h1>
      {children}
    </div>
    {summary && <Tally summary={summary} />}
  </section>
);

export const Panel = ({ title, children }: Parent & { title: string }) => (
  <section class="card panel" aria-label={title}>
    <h2>{title}</h2>
    {children}
  </section>
);

export const Empty = ({ children }: Parent) => <p class="empty">{children}</p>;

export const Facts = ({ of }: { of: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(of).map(
      ([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ),
    )}
  </dl>
);
