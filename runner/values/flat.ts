/**
 * Copies a string so that it does not keep a larger one alive. V8 retains a whole string while any slice of it lives,
 * but copies a concatenation before slicing it. Strings under 13 characters are never slices.
 */
export const flat = (text: string) => (text.length < 13 ? text : ` ${text}`.slice(1));
