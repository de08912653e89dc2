import { createTwoFilesPatch } from 'diff';
import type { Proposal } from './propose.ts';

/** A proposal as a unified diff, which `patch -p0` applies. */
export const diffOf = ({ files }: Pick<Proposal, 'files'>): string =>
  files
    .map(({ file, before = '', after }) =>
      createTwoFilesPatch(file, file, before, after).replace(/^.*?^(?=--- )/ms, ''),
    )
    .join('');
