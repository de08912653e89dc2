/** Like `then`, but a value that is already there goes on at once, without waiting for a turn of the event loop. */
export const andThen = <T, R>(value: T | Promise<T>, next: (value: T) => R | Promise<R>): R | Promise<R> =>
  value instanceof Promise ? value.then(next) : next(value);
