/** The marker for a variable in a request's text. It survives percent-encoding. */
export const variable = (name: string) => `\0${name}\0`;
export const variables = /(?:\0|%00)(\w+)(?:\0|%00)/g;

export const hasVariable = (text: string) => text.search(variables) >= 0;
