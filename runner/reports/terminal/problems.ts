import type { Problem } from '../../../manifest-schema/problems.ts';
import { plural } from '../../values/plain-text.ts';
import { codeFrame, inert, placeText, type Style } from './style.ts';

export function renderProblems(problems: Problem[], style: Style): string {
  const blocks = problems.map((problem) => {
    const place = problem.file ? `${style.bold(placeText(problem))}: ` : problem.path ? `${inert(problem.path)}: ` : '';
    return [`${place}${style.red('error')}: ${inert(problem.message)}`, ...codeFrame(problem, style)].join('\n');
  });
  const total = problems.some((problem) => problem.line)
    ? [`${plural(problems.length, 'problem')}; nothing was run.`]
    : [];
  return `${[...blocks, ...total].join('\n\n')}\n`;
}
