import { useEffect, useRef, useState } from 'preact/hooks';
import { Bundle } from '../../../reports/components/bundle.tsx';
import { StatusIcon } from '../../../reports/components/marks.tsx';
import { Duration } from '../../../reports/components/tests.tsx';
import type { FormProblem, TestForm, Trial, Written } from '../../authoring/api.ts';
import { scopeQuery } from '../api.ts';
import { Notes, type Task } from './dialog.tsx';
import { blankTest, formFields, type TypedTest } from './draft.ts';
import { Field, Messages } from './field.tsx';
import { TestFields } from './fields.tsx';
import { useRequest } from './request.ts';

/** By project and requirement, so that closing the dialog loses nothing. */
const unfinished = new Map<string, TypedTest>();

const isWithin = (path: string, outer: string) => path.startsWith(outer) && /^($|[.[])/.test(path.slice(outer.length));

export function AddTest({ scope, requirement, choices, onWritten, onLateFailure }: Task) {
  const id = `${scopeQuery(scope)} ${requirement}`;
  const [draft, setDraft] = useState(() => unfinished.get(id) ?? blankTest(choices));
  const [trial, setTrial] = useState<Trial>();
  const { post, stop, waitingFor, problems, setProblems } = useRequest(scope);
  const element = useRef<HTMLFormElement>(null);
  const fields = formFields(draft, choices);
  const form: TestForm = { requirement, fields, yaml: draft.yaml };
  const asYaml = draft.yaml !== undefined;

  const names = Object.keys(fields);
  const fieldOf = ({ path }: FormProblem) => {
    if (asYaml) return 'yaml';
    // A problem of a whole row, or of a part with several fields, stands at the first of them.
    return (
      names.find((name) => isWithin(path, name)) ?? names.find((name) => path.includes('[') && isWithin(name, path))
    );
  };
  const placed = problems.map((problem) => ({ ...problem, at: fieldOf(problem) }));
  const messagesAt = (field?: string) =>
    placed
      .filter(({ at }) => at === field)
      .map(({ path, message }) => (path && !isWithin(field ?? '', path) ? `${path}: ${message}` : message));

  function edit(change: Partial<TypedTest>) {
    const next = { ...draft, ...change };
    unfinished.set(id, next);
    setDraft(next);
    // A verdict belongs to the test that was tried.
    setTrial(undefined);
    if (waitingFor !== 'tests') stop();
    const after = formFields(next, choices);
    const isSameShape = !('yaml' in change) && Object.keys(after).join() === Object.keys(fields).join();
    const stands = (field = '') => isSameShape && field in fields && after[field] === fields[field];
    // Those of the YAML stay while it is put right.
    if (!asYaml || !next.yaml) setProblems(problems.filter((problem) => stands(fieldOf(problem))));
  }

  function toggleYaml() {
    const question = 'Discard the YAML? What you typed in it, comments included, does not go back into the form.';
    if (!asYaml) post('yaml', form, ({ yaml }: { yaml: string }) => edit({ yaml, carriedOver: yaml }));
    else if (draft.yaml === draft.carriedOver || !draft.yaml?.trim() || confirm(question)) edit({ yaml: undefined });
  }

  function tryIt(event: Event) {
    event.preventDefault();
    setTrial(undefined);
    post('trials', form, setTrial);
  }

  function add() {
    if (waitingFor === 'trials') stop();
    const finish = (written: Written) => {
      // What has been typed since is not in the file.
      if (unfinished.get(id) === draft) unfinished.delete(id);
      onWritten(written);
    };
    post('tests', form, finish, onLateFailure);
  }

  useEffect(() => {
    if (!waitingFor) element.current?.querySelector<HTMLElement>('[aria-invalid=true], [role=alert]')?.focus();
    element.current?.querySelector('.trial')?.scrollIntoView({ block: 'nearest' });
  }, [waitingFor]);
  useEffect(() => element.current?.querySelector<HTMLElement>('[data-first]')?.focus(), [asYaml]);

  return (
    <form ref={element} onSubmit={tryIt}>
      <div class="stack content">
        <Messages.Provider value={messagesAt}>
          {asYaml ? (
            <Field
              {...{ path: 'yaml', label: 'The test, as YAML', value: draft.yaml, rows: 14, isFirst: true }}
              onInput={(yaml) => edit({ yaml })}
            />
          ) : (
            <TestFields draft={draft} choices={choices} onEdit={edit} />
          )}
        </Messages.Provider>
        <Notes tone="red" of={messagesAt(undefined)} />
        <div role="status" class={trial || waitingFor === 'trials' ? 'card trial' : 'silent'}>
          {waitingFor === 'trials' && <h3>Trying it…</h3>}
          {trial && <Outcome {...trial} />}
        </div>
      </div>
      <footer>
        <button type="button" onClick={toggleYaml}>
          {asYaml ? 'Discard the YAML' : 'Edit as YAML'}
        </button>
        <button type="submit" aria-disabled={Boolean(waitingFor)}>
          Try it
        </button>
        <button type="button" class="primary" aria-disabled={waitingFor === 'tests'} onClick={add}>
          Add
        </button>
      </footer>
    </form>
  );
}

const Outcome = ({ result, images }: Trial) => (
  <>
    <h3>
      <StatusIcon of={result.verdict} />
      {`Trial run: ${result.verdict} `}
      <small>
        <Duration result={result} />
      </small>
    </h3>
    <Bundle result={result} sourceOf={({ sha256 }) => images[sha256]} />
  </>
);
