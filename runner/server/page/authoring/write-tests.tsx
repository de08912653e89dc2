import { useEffect, useRef, useState } from 'preact/hooks';
import { Empty } from '../../../reports/components/layout.tsx';
import { visibleLines } from '../../../reports/components/text.ts';
import { visible } from '../../../values/plain-text.ts';
import type { Offer, Written } from '../../authoring/api.ts';
import { call } from '../api.ts';
import { Notes, type Task } from './dialog.tsx';
import { Field } from './field.tsx';
import { authoringPath, useRequest } from './request.ts';

export function WriteTests({ scope, requirement, choices: { targets, useCases }, ...task }: Task) {
  const { onWritten, onLateFailure, onClose } = task;
  const models = targets.filter(({ isModel }) => isModel).map(({ name }) => name);
  const [model, setModel] = useState(models[0]);
  const [offer, setOffer] = useState<Offer>();
  const { post, waitingFor, problems } = useRequest(scope);
  const id = offer?.id;
  const [review, setReview] = useState<string>();
  useEffect(() => void (review && post(`reviews/${review}`, {}, setOffer)), [review]);
  const approval = useRef<Promise<void>>(Promise.resolve());
  // However the dialog is left, the server need not keep them once any approval is over. If it does not hear, they lapse.
  useEffect(() => {
    const discard = () => call(authoringPath(`proposals/${id}`, scope), { method: 'DELETE' }).catch(() => {});
    return () => void (id && approval.current.then(discard));
  }, [id]);
  const element = useRef<HTMLFormElement>(null);
  // It stands above the diff, which may be long.
  useEffect(() => element.current?.querySelector('[role=alert]')?.scrollIntoView({ block: 'nearest' }), [problems]);

  if (!useCases) {
    return (
      <Empty>
        A model writes from a requirement's title and <code>useCases</code>. List this one under{' '}
        <code>requirements</code> in the manifest.
      </Empty>
    );
  }
  if (!model) {
    return (
      <Empty>
        The environment has no model. Add a target with <code>type: agent</code>, and <code>protocol: openai</code>,{' '}
        <code>openai-responses</code> or <code>anthropic</code>. With a fleet, start a worker that has one.
      </Empty>
    );
  }

  function ask(event: Event) {
    event.preventDefault();
    if (!waitingFor) setReview(undefined);
    post('proposals', { requirement, model }, setOffer);
  }

  function onApproved(written: Written) {
    onWritten(written);
    if (!written.reviewId) return;
    setOffer(undefined);
    setReview(written.reviewId);
  }

  function approve() {
    if (!waitingFor) approval.current = post(`proposals/${id}/approval`, {}, onApproved, onLateFailure);
  }

  return (
    <form ref={element} onSubmit={ask}>
      <div class="stack content">
        <div class="use-cases">
          <h3>Use cases</h3>
          <ul>
            {useCases.map((useCase) => (
              <li key={useCase}>{visible(useCase)}</li>
            ))}
          </ul>
          {useCases.length === 0 && <small>The manifest lists none, so the model has only the title.</small>}
        </div>
        <div class="fields asking">
          <Field path="model" label="Model" value={model} options={models} onInput={setModel} isFirst />
          <button type="submit" class={id ? undefined : 'primary'} aria-disabled={Boolean(waitingFor)}>
            {offer ? 'Ask again' : 'Ask the model'}
          </button>
          <small role="status">{progressOf(waitingFor, review)}</small>
        </div>
        <Notes tone="red" of={problems.map(({ message }) => message)} />
        {offer && (id ? <Diff key={id} text={offer.diff} /> : !review && <Empty>The model wrote nothing new.</Empty>)}
        <Notes tone="amber" of={offer?.notes ?? []} />
      </div>
      {id && (
        <footer>
          <small>The enabled tests run at once.</small>
          <button type="button" onClick={onClose}>
            Discard
          </button>
          <button type="button" class="primary" aria-disabled={Boolean(waitingFor)} onClick={approve}>
            Approve
          </button>
        </footer>
      )}
    </form>
  );
}

function progressOf(waitingFor: string | undefined, review: string | undefined): string {
  if (waitingFor === 'proposals') return 'The model is writing…';
  if (!review) return 'Nothing is written or run until you approve it.';
  return waitingFor?.startsWith('reviews')
    ? 'The tests are written. They are running, and the model reviews the red ones…'
    : 'The tests are written. What a review changes waits for your approval.';
}

const toneOf = (line: string) =>
  /^(--- |\+\+\+ |@@)/.test(line) ? 'grey' : { '+': 'green', '-': 'red' }[line.charAt(0)];

function Diff({ text }: { text: string }) {
  const element = useRef<HTMLElement>(null);
  useEffect(() => element.current?.focus(), []);
  return (
    <section ref={element} class="diff" aria-label="The change to the manifest" tabIndex={-1}>
      {visibleLines(text.trimEnd())
        .split('\n')
        .map((line, index) => (
          <code key={index} class={toneOf(line)}>
            {line}
          </code>
        ))}
    </section>
  );
}
