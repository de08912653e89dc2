interface Command {
  method?: string;
  params?: { expression?: string; contextId?: number };
}

const frameNumber = /(?<=InjectedScript\(\)\)\(globalThis, \{[^{]*"frameSeq":)\d+/;

/**
 * Playwright sends each document 350 kB of script, with a number in it that differs each time. With that number as an
 * argument the text stays the same, and a warm renderer need not compile it again. Any other command is left as it is.
 */
export function withReusableScript(command: Command): object {
  const { expression, contextId, ...others } = command.params ?? {};
  if (command.method !== 'Runtime.evaluate' || !expression || contextId === undefined) return command;
  const at = expression.lastIndexOf('InjectedScript())(globalThis, {');
  const tail = at < 0 ? '' : expression.slice(at);
  const [number] = frameNumber.exec(tail) ?? [];
  if (number === undefined) return command;
  const body = expression.slice(0, at).trimStart() + tail.replace(frameNumber, 'arguments[0]');
  return {
    ...command,
    method: 'Runtime.callFunctionOn',
    params: {
      ...others,
      functionDeclaration: `function () { return ${body} }`,
      arguments: [{ value: Number(number) }],
      executionContextId: contextId,
    },
  };
}
