import { EVENT_ID, getScalarValue, yamlEvents } from '../../../manifest-schema/source/yaml.ts';

/** The position of a value in a YAML or JSON text. */
export interface Layout {
  start: number;
  /** Just past its last character. A comment after it is outside. */
  end: number;
  /** Whether it contains an anchor or an alias, so that editing it would affect another place. */
  tied: boolean;
  type: 'map' | 'list' | 'other';
  /** Written in flow style, with brackets. */
  flow: boolean;
  entries: Entry[];
}

/** A map's pair from its key on, or a list's item from its dash on. */
export interface Entry {
  key: string | number;
  start: number;
  end: number;
  value: Layout;
}

export function layoutOf(text: string): Layout {
  const events = yamlEvents(text);
  let next = 1;
  let reached = 0;

  /** The place of the next thing that is no blank, comment or separator. */
  const skip = (gap: RegExp) => {
    gap.lastIndex = reached;
    return gap.test(text) ? gap.lastIndex : reached;
  };

  function read(): Layout {
    const event = events[next++];
    const tied = event !== undefined && 'anchorStart' in event && event.anchorStart >= 0;
    const leaf = (start: number, end: number): Layout => {
      reached = end;
      return { start, end, tied, type: 'other', flow: false, entries: [] };
    };
    if (event?.type === EVENT_ID.ALIAS) return leaf(event.anchorStart - 1, event.anchorEnd);
    if (event?.type === EVENT_ID.SCALAR) {
      if (event.valueStart < 0) return leaf(reached, Math.max(skip(/[ \t]*:/y), event.anchorEnd, event.tagEnd));
      const quote = /["']/.test(text.charAt(event.valueStart - 1)) ? 1 : 0;
      // A block scalar's range includes trailing line breaks, so trim them.
      const length = quote
        ? event.valueEnd
        : event.valueStart + text.slice(event.valueStart, event.valueEnd).trimEnd().length;
      return leaf(event.valueStart - quote, length + quote);
    }
    if (!event || !('start' in event)) return leaf(reached, reached);

    const type = event.type === EVENT_ID.MAPPING ? 'map' : 'list';
    const flow = text[event.start] === (type === 'map' ? '{' : '[');
    const layout: Layout = { start: event.start, end: event.start, tied, type, flow, entries: [] };
    reached = event.start + (flow ? 1 : 0);
    for (let first = events[next]; first && first.type !== EVENT_ID.POP; first = events[next]) {
      const start = skip(/(?:[\s,]|#.*)*/y);
      if (type === 'map') read();
      else if (!flow) reached = start + 1;
      const key =
        type === 'map' && first.type === EVENT_ID.SCALAR ? getScalarValue(text, first) : layout.entries.length;
      const value = read();
      layout.tied ||= value.tied;
      layout.entries.push({ key, start, end: value.end, value });
    }
    next++;
    if (flow) reached = skip(/(?:[\s,]|#.*)*[\]}]/y);
    layout.end = reached;
    return layout;
  }
  return read();
}

export const entryOf = (layout: Layout, key: string | number): Entry | undefined =>
  typeof key === 'number' ? layout.entries[key] : layout.entries.find((entry) => entry.key === key);
