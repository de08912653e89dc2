export const targetErrorTypes = [
  /** The target answered, and said no. */
  'refusal',
  /** The connection could not be made, or broke. */
  'network',
  /** The target, or something needed to reach it, is not working. */
  'outage',
  /** Logging in to the target failed. */
  'login',
] as const;
export type TargetErrorType = (typeof targetErrorTypes)[number];

/** A call to a target that went wrong in a known way. */
export class TargetError extends Error {
  constructor(
    readonly type: TargetErrorType,
    message: string,
    readonly code?: unknown,
    /** The target's own time, where the kind knows it. */
    readonly durationMs?: number,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
