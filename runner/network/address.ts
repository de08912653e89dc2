/** A URL writes an IPv6 address in brackets, and a socket takes it without. */
export const withoutBrackets = (host: string) => host.replace(/^\[|\]$/g, '');

export const isLoopback = (host: string) => /^(localhost|127(\.\d{1,3}){3}|::1)$/i.test(withoutBrackets(host));
