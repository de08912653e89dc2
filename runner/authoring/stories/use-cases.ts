import type { Manifest } from '../../../manifest-schema/types.ts';
import type { Story, UseCase } from './types.ts';

/** With its title, so that a scenario that has moved to another's line does not pass for that one. */
const sourceOf = ({ place, title }: UseCase) => `${place} ${title}`.trim();

/** As a model reads them. It answers with their numbers. */
export const useCaseTexts = ({ useCases }: Story) =>
  useCases.map(({ place, title, lines }, index) =>
    [`Use case ${index + 1} (${place}): ${title}`, ...lines].join('\n').replaceAll('\n', '\n    '),
  );

/** The source of a model's test: the use case that it gives the number or title of, or else the story as a whole. */
export function sourceFor({ useCases, source }: Story, useCase: unknown, name: unknown): string {
  const titled = useCases.filter(({ title }) => useCases.length === 1 || title === (useCase ?? name));
  const meant = useCases[Number(useCase) - 1] ?? (titled.length === 1 ? titled[0] : undefined);
  return meant ? sourceOf(meant) : source;
}

/** The sources of the use cases that no test of the requirement was written from. */
export function withoutTests({ useCases }: Story, requirement: string, { tests }: Manifest): string[] {
  const sources = new Set(tests.flatMap((test) => (test.requirement === requirement ? test.generated?.source : [])));
  return useCases.map(sourceOf).filter((source) => !sources.has(source));
}
