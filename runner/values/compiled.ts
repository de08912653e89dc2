const longText = ' '.repeat(1000);

/**
 * A large pattern, ready to run. V8 first turns a pattern into bytecode, which for these costs five times as much as the
 * machine code that follows. It leaves that step out when the first text is a long one.
 */
export function compiled(source: string, flags?: string): RegExp {
  const pattern = new RegExp(source, flags);
  pattern.test(longText);
  return pattern;
}
