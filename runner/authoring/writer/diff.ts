import { createTwoFilesPatch } from 'diff';
import type { Proposal } from './propose.ts';

export const diffOf = ({ files }: Pick<Proposal, 'files'>): string =>
  files
    .map(({ file, before = '', after }) =>
      createTwoFilesPatch(file, file, before, after).replace(/^.*?^(?=--- )/ms, ''),
    )
    .join('');
