/** At most `most` characters, of which the last is `…` if the text was longer. */
export const shortened = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;

/** The first `most` names and a count of the rest, as in `a, b and 3 more`. */
export const shortList = (names: string[], most: number) =>
  names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
