const MiB = 1024 * 1024;

export const limits = {
  manifestBytes: 64 * MiB,
  /** What cases and routines may add. */
  expandedBytes: 128 * MiB,
  /** All the files that a manifest names. */
  inputBytes: 256 * MiB,
  tests: 200_000,
  /** The steps that routines may give one test. */
  routineSteps: 10_000,
  nesting: 100,
  responseBytes: 32 * MiB,
  redirects: 10,
  sqlRows: 100_000,
  patternMs: 1000,
  /** For `css` and `xpath`: this long, and as long again for each MiB of the document. */
  markupMs: 3000,
  pathVisits: 10_000_000,
  importBytes: 256 * MiB,
  subjectBytes: 64 * 1024,
  detailBytes: 16 * MiB,
};

export const mebibytes = (bytes: number) => `${bytes / MiB} MiB`;
