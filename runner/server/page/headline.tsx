import type { ProjectSummary } from '../../health/types.ts';
import { Banner } from '../../reports/components/layout.tsx';
import { projectHeadline } from '../../reports/components/project.tsx';
import { useTab } from './place.ts';

export const noConnection = { tone: 'grey', word: 'No connection' } as const;

/** A page that has lost its server knows no verdict. */
export const liveHeadline = (project: ProjectSummary, lost?: string) =>
  lost ? noConnection : projectHeadline(project);

/** A store that cannot be read gives only a project's name. Its zeros and blanks are not facts. */
export const isUnread = ({ storeFailure, version }: ProjectSummary) => storeFailure !== undefined && version === 0;

/** In place of a view that cannot be shown. */
export function Unknown({ word, text }: { word: string; text: string }) {
  useTab('grey', word);
  return (
    <main>
      <Banner tone="grey" word={word} subject="Status">
        <p>{text}</p>
      </Banner>
    </main>
  );
}
