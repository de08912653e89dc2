/** The static report's script. The page works without it; it adds filtering, and opens the test in the URL fragment. */

import { anchorOf } from '../components/anchor.ts';
import { playFilms } from '../components/film.ts';
import { focusSearchOnSlash, matches, readFilter } from '../components/filter.ts';

const textOf = (parent: Element, selector: string) => parent.querySelector(selector)?.textContent ?? '';

function applyFilter(form: HTMLFormElement): void {
  const filter = readFilter(form);
  let found = false;
  for (const requirement of document.querySelectorAll<HTMLElement>('.requirement')) {
    const heading = textOf(requirement, 'h3');
    let any = false;
    for (const row of requirement.querySelectorAll<HTMLElement>('.test')) {
      const text = () => [heading, ...['.name', '.message', '.bundle'].map((part) => textOf(row, part))].join(' ');
      row.hidden = !matches(filter, row.dataset, text);
      any ||= !row.hidden;
    }
    requirement.hidden = !any;
    found ||= any;
  }
  document.getElementById('no-match')?.toggleAttribute('hidden', found);
}

/** Each entry of the browser's history keeps its filter, for Back to restore. */
const keepFilter = (form: HTMLFormElement) => history.replaceState({ fields: [...new FormData(form)] }, '');

function linkedRow(): HTMLElement | null {
  const fragment = location.hash.slice(1);
  try {
    const key = decodeURIComponent(fragment).replace(/^test-/, '');
    return document.getElementById(fragment) ?? document.getElementById(anchorOf(key));
  } catch {
    // A malformed percent escape cannot name a test.
    return null;
  }
}

function showLinkedTest(form: HTMLFormElement): void {
  const row = linkedRow();
  row?.setAttribute('open', '');
  if (history.state?.fields) {
    for (const [name, value] of history.state.fields) (form.elements.namedItem(name) as HTMLInputElement).value = value;
    applyFilter(form);
    return;
  }
  if (row?.hidden) {
    form.reset();
    applyFilter(form);
  }
  row?.scrollIntoView();
  keepFilter(form);
}

playFilms();
const form = document.querySelector<HTMLFormElement>('.filters');
if (form) {
  form.hidden = false;
  form.addEventListener('input', () => {
    applyFilter(form);
    keepFilter(form);
  });
  form.addEventListener('submit', (event) => event.preventDefault());
  focusSearchOnSlash();
  // Following a link within the page gives this event too.
  addEventListener('popstate', () => showLinkedTest(form));
  showLinkedTest(form);
}
