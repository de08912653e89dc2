import { AstBuilder, compile, Errors, GherkinClassicTokenMatcher, Parser } from '@cucumber/gherkin';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import type { Story } from './types.ts';

type Document = Parameters<typeof compile>[0];
type Step = ReturnType<typeof compile>[number]['steps'][number];

/** Each scenario is a use case, and so is each row of an outline's examples, with the steps of its backgrounds first. */
export function readFeature(file: string, source: string, id: string): Story {
  let count = 0;
  const newId = () => String(count++);
  const document = parse(file, newId);
  const { feature } = document;
  const children = (feature?.children ?? []).flatMap((child) =>
    child.rule ? child.rule.children.map((inner) => ({ ...inner, rule: child.rule })) : child,
  );
  const steps = children.flatMap(({ background, scenario }) => (background ?? scenario)?.steps ?? []);
  const keywords = new Map(steps.map((step) => [step.id, step.keyword]));
  const scenarios = new Map(children.map((child) => [child.scenario?.id, child]));

  // Cucumber passes over such an outline, which here would lose a use case without a word.
  const hollow = children.find(({ scenario }) => scenario?.examples.length && !scenario.examples.some(hasRows));
  if (hollow) throw new InvalidInput([{ file, ...hollow.scenario?.location, message: 'its examples have no rows' }]);
  const useCases = compile(document, source, newId).map(({ name, steps, location, astNodeIds: [scenarioId] }) => {
    const { rule, scenario } = scenarios.get(scenarioId) ?? {};
    const lines = [
      rule && `${rule.keyword}: ${rule.name}`,
      rule?.description.trim(),
      scenario?.description.trim(),
      ...steps.flatMap((step) => [`${keywords.get(step.astNodeIds[0] ?? '')}${step.text}`, ...argumentOf(step)]),
    ];
    return { place: `${source}:${location?.line}`, title: name, lines: lines.flatMap((line) => line || []) };
  });
  if (!feature || useCases.length === 0) throw new InvalidInput([{ file, message: 'it has no scenario' }]);
  return { id, source, title: feature.name || id, description: feature.description.trim(), useCases };
}

const hasRows = ({ tableBody }: { tableBody: readonly unknown[] }) => tableBody.length > 0;

function parse(file: string, newId: () => string): Document {
  const text = readText(file).replace(/\r\n?/g, '\n');
  try {
    return new Parser(new AstBuilder(newId), new GherkinClassicTokenMatcher()).parse(text);
  } catch (error) {
    if (!(error instanceof Errors.GherkinException)) throw error;
    // The first error causes the rest. Its line is not quoted, as the file may be one of secrets, named by mistake.
    const { location, message } = (error.errors?.[0] ?? error) as typeof error;
    const cause = message.replace(/^\(\d+:\d+\): /, '').replace(/, got '.*/s, '');
    const place = { file, line: location?.line, column: location?.column || 1 };
    throw new InvalidInput([{ ...place, message: `this is not valid Gherkin: ${cause.replaceAll('#', '')}` }]);
  }
}

function argumentOf({ argument: { dataTable, docString } = {} }: Step): string[] {
  const cell = ({ value }: { value: string }) => value.replaceAll('|', '\\|').replaceAll('\n', '\\n');
  return [
    ...(dataTable?.rows.map(({ cells }) => `| ${cells.map(cell).join(' | ')} |`) ?? []),
    ...(docString ? [`"""${docString.mediaType ?? ''}`, docString.content, '"""'] : []),
  ];
}
