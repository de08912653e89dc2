/**
 * A text that keeps no other alive. V8 holds a whole string for as long as a slice of it lives; to slice a joined one,
 * it first copies the characters. Texts under 13 characters are never slices.
 */
export const flat = (text: string) => (text.length < 13 ? text : ` ${text}`.slice(1));
