/**
 * A test's id in a page, which is also its link's fragment. `/` and `:` stay as they are: a browser looks for a fragment
 * both as it is written and decoded, so either spelling finds the test, even without scripts.
 */
export const anchorOf = (key: string) =>
  `test-${encodeURIComponent(key.toWellFormed()).replace(/%2F|%3A/g, decodeURIComponent)}`;
