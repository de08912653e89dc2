/** Runs in a written page, which is whole without it: it adds the filters, and opens the test that a link names. */
import { focusSearchOnSlash, matches, readFilter } from '../components/filter.ts';

const textOf = (parent: Element, selector: string) => parent.querySelector(selector)?.textContent ?? '';

function applyFilter(form: HTMLFormElement): void {
  const filter = readFilter(form);
  let found = false;
  for (const requirement of document.querySelectorAll<HTMLElement>('.requirement')) {
    const heading = textOf(requirement, 'h3');
    let any = false;
    for (const row of requirement.querySelectorAll<HTMLElement>('.test')) {
      row.hidden = !matches(filter, row.dataset, () => `${heading} ${textOf(row, '.name')} ${textOf(row, '.message')}`);
      any ||= !row.hidden;
    }
    requirement.hidden = !any;
    found ||= any;
  }
  document.getElementById('no-match')?.toggleAttribute('hidden', found);
}

const openLinked = () => document.getElementById(location.hash.slice(1))?.setAttribute('open', '');

const form = document.querySelector<HTMLFormElement>('.filters');
form?.removeAttribute('hidden');
form?.addEventListener('input', () => applyFilter(form));
form?.addEventListener('submit', (event) => event.preventDefault());
focusSearchOnSlash();
addEventListener('hashchange', openLinked);
openLinked();
