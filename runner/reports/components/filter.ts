export interface Filter {
  words: string[];
  show: string;
  kind: string;
}

export const noFilter: Filter = { words: [], show: 'all', kind: '' };

export const isUnfiltered = ({ words, show, kind }: Filter) => words.length === 0 && show === 'all' && !kind;

export function readFilter(form: HTMLFormElement): Filter {
  const field = (name: string) => String(new FormData(form).get(name) ?? '');
  return {
    words: field('search').toLowerCase().split(/\s+/).filter(Boolean),
    show: field('show'),
    kind: field('kind'),
  };
}

/** `text` is asked for only when there are words to find in it. */
export function matches({ words, show, kind }: Filter, test: { verdict?: string; kind?: string }, text: () => string) {
  const group = test.verdict === 'failed' || test.verdict === 'error' ? 'failing' : test.verdict;
  if ((show !== 'all' && show !== group) || (kind && kind !== test.kind)) return false;
  const haystack = words.length > 0 ? text().toLowerCase() : '';
  return words.every((word) => haystack.includes(word));
}

/** `/` moves to the search field, as on many sites. */
export function focusSearchOnSlash(): void {
  document.addEventListener('keydown', (event) => {
    const search = document.querySelector<HTMLInputElement>('.filters [type=search]');
    if (event.key !== '/' || !search || (event.target as Element).matches('input, select, textarea')) return;
    event.preventDefault();
    search.focus();
  });
}
