import { dial } from '../../../runner/network/dial.ts';
import { networkError } from '../../../runner/network/errors.ts';
import type { Cancellation } from '../../../runner/process/cancellation.ts';
import { readUrl } from './url.ts';

/** Throws unless the server's port takes a connection. */
export async function probeDatabase(url: string, limit: Cancellation): Promise<void> {
  const { host, port } = readUrl(url);
  try {
    (await dial(host, port, limit)).destroy();
  } catch (error) {
    throw limit.reason ?? networkError(error, `${host}:${port}`);
  }
}
