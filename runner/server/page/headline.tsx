import type { ProjectSummary } from '../../health/types.ts';
import { Banner } from '../../reports/components/layout.tsx';
import { projectHeadline } from '../../reports/components/project.tsx';
import { useTab } from './location.ts';

export const noConnection = { tone: 'grey', word: 'No connection' } as const;

/** Without a connection the page shows no verdict. */
export const liveHeadline = (project: ProjectSummary, offline?: string) =>
  offline ? noConnection : projectHeadline(project);

/** The store could not be read, so the summary has only the project's name, and its counts are placeholders. */
export const isUnread = ({ storeFailure, version }: ProjectSummary) => storeFailure !== undefined && version === 0;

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
