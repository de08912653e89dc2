/** Given to the bundle by the launcher. Once a flag is set, Node's own modules lose their code cache: set it late. */
declare const setV8Flag: (flag: string, undo: string) => void;

/** V8 would optimise the HTTP parser's WebAssembly in the background, which outlasts most runs and delays the exit. */
export function keepWebAssemblyUnoptimised(): void {
  WebAssembly.Module = new Proxy(WebAssembly.Module, {
    construct(Module, [bytes]) {
      setV8Flag('--no-wasm-tier-up --no-wasm-dynamic-tiering', '--wasm-tier-up --wasm-dynamic-tiering');
      return new Module(bytes);
    },
  });
}

/** Node 20 has no middle tier of compiler. Optimising pays from a few thousand tests on, and then the sooner the better. */
export function tuneCompilerFor(tests: number): void {
  if (process.version.startsWith('v20.'))
    setV8Flag(`--interrupt-budget=${tests < 3000 ? 1_000_000 : 10_000}`, '--interrupt-budget=67584');
}

/** V8 lets its heap grow to four times what is live before it collects. That is too much once a run keeps many responses. */
export const collectSooner = () => setV8Flag('--heap-growing-percent=50', '--heap-growing-percent=0');
