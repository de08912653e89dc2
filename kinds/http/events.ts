import { createParser } from 'eventsource-parser';
import { isUncompressed, jsonIn } from '../../environments/http/body.ts';
import type { HttpClient, HttpRequest, HttpResponse } from '../../environments/http/client.ts';
import type { ResponseHeaders, Watcher } from '../../environments/http/reply.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { TimedOut } from '../../runner/process/cancellation.ts';
import type { Fault, StepContext } from '../kind.ts';

const [lineFeed, carriageReturn] = [10, 13];
const isEventStream = (headers: ResponseHeaders) =>
  /^text\/event-stream\s*(;|$)/i.test(String(headers['content-type']));

/** Reads the first server-sent events of a response. */
export class EventReader {
  readonly events: { event: string; id?: string; data: unknown }[] = [];

  constructor(private readonly wanted: number) {}

  /** Sends the request. An error says how many events came before it. */
  async read(http: HttpClient, request: HttpRequest, { cancellation, timeoutMs }: StepContext): Promise<HttpResponse> {
    request.watch = this.#watch;
    try {
      // Just ahead of the engine's own timeout, which knows nothing of events.
      return await cancellation.within(Math.max(timeoutMs - 10, 1), (limit) => http.send(request, limit));
    } catch (error) {
      if (error === cancellation.reason) throw error;
      if (error instanceof TimedOut) throw new TimedOut(`timed out after ${timeoutMs} ms; ${this.progress}`);
      if (error instanceof TargetError)
        throw new TargetError(error.type, `${error.message}; ${this.progress}`, error.code);
      throw error;
    }
  }

  get progress(): string {
    return `${this.events.length} of ${this.wanted} events came`;
  }

  readonly #watch = (status: number, headers: ResponseHeaders): Watcher | undefined => {
    if (status >= 300 || !isEventStream(headers)) return undefined;
    const encoding = String(headers['content-encoding'] ?? '');
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ event = 'message', id, data }) => {
        const json = jsonIn(data);
        this.events.push({ event, ...(id !== undefined && { id }), data: json === undefined ? data : json });
      },
    });
    let previous: number | undefined;
    // Line by line, so that the body ends with the last event, and not within a later one's secret or character.
    return (chunk) => {
      if (!isUncompressed(encoding))
        throw new Error(`the stream is compressed with ${encoding}; events are read only from one that is not`);
      let start = 0;
      for (let index = 0; index < chunk.length; index++) {
        const byte = chunk[index];
        const isSecondHalf = byte === lineFeed && previous === carriageReturn;
        previous = byte;
        if (byte !== lineFeed && byte !== carriageReturn) continue;
        if (!isSecondHalf) parser.feed(`${decoder.decode(chunk.subarray(start, index), { stream: true })}\n`);
        start = index + 1;
        if (this.events.length === this.wanted) return start;
      }
      parser.feed(decoder.decode(chunk.subarray(start), { stream: true }));
      return undefined;
    };
  };

  fault(status: number, headers: ResponseHeaders): Fault | undefined {
    if (this.events.length === this.wanted) return undefined;
    const wrongType = `the content type is ${headers['content-type'] ?? 'missing'}, not text/event-stream`;
    const why = status >= 300 ? `the status is ${status}` : isEventStream(headers) ? 'the stream ended' : wrongType;
    return {
      verdict: 'failed',
      message: `${why}; ${this.progress}`,
      expected: this.wanted,
      actual: this.events.length,
    };
  }
}
