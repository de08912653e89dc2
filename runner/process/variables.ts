/** A variable of a process. Windows ignores the case of names, which a copy of its variables no longer does. */
export function variableOf(
  variables: Record<string, string | undefined>,
  name: string,
  platform = process.platform,
): string | undefined {
  if (Object.hasOwn(variables, name)) return variables[name];
  if (platform !== 'win32') return undefined;
  return Object.entries(variables).find(([own]) => own.toUpperCase() === name.toUpperCase())?.[1];
}
