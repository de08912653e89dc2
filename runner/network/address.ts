/** A URL writes an IPv6 address in brackets, and a socket takes it without. */
export const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, '');
