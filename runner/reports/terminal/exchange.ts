import type { Exchange } from '../../engine/exchanges.ts';
import { formatDuration } from '../../values/duration.ts';
import { inert, type Style } from './style.ts';

/** One HTTP exchange, in the manner of `curl -v`. */
export function renderExchange({ owner, durationMs, request, response, error }: Exchange, style: Style): string {
  const block = (mark: string, first: string, { headers, body }: Pick<Exchange['request'], 'headers' | 'body'>) =>
    [
      style.bold(inert(first)),
      ...Object.entries(headers).flatMap(([name, values = []]) =>
        [values].flat().map((value) => inert(`${name}: ${value}`)),
      ),
      ...(body ? ['', ...body.trimEnd().split(/\r?\n/).map(inert)] : []),
    ].map((line) => `${style.dim(mark)} ${line}`.trimEnd());
  return `${[
    style.dim(`\n* ${inert(owner ?? 'the run')}, ${formatDuration(durationMs)}`),
    ...block('>', `${request.method} ${request.url}`, request),
    ...(response ? block('<', String(response.status), response) : [`${style.dim('*')} ${inert(error ?? '')}`]),
  ].join('\n')}\n`;
}
