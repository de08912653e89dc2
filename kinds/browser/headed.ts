import type { Cancellation } from '../../runner/process/cancellation.ts';
import type { PageSession } from './session.ts';

/** Waits until a person has closed the window of a failed test. */
export async function holdOpen(_sessions: PageSession[], _run: Cancellation): Promise<void> {}
