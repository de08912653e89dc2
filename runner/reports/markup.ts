const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Text for XML or HTML, in an element or a double-quoted attribute. It must be free of control characters. */
export const escapeMarkup = (text: string) =>
  text.toWellFormed().replace(/[&<>"\ufffe\uffff]/g, (sign) => entities[sign] ?? '\ufffd');
