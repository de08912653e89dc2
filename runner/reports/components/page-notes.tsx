import type { TestResult } from '../../../manifest-schema/types.ts';
import { pageNotes } from '../page-notes.ts';
import { visibleLines } from './text.ts';

export function PageNotes({ result }: { result: TestResult }) {
  const notes = pageNotes(result);
  return notes.length > 0 && <pre class="reason">{visibleLines(notes.join('\n'))}</pre>;
}
