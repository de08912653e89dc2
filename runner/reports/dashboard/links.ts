import { sha256 } from '../../../manifest-schema/hash.ts';
import { anchorOf } from '../components/anchor.ts';

/** By hash, because an imported run's id may be any text. */
export const runPage = (runId: string) => `runs/${sha256(runId).slice(0, 20)}.html`;

export const testLink = (runId: string, key: string) => `${runPage(runId)}#${anchorOf(key)}`;
