/** `*` is any text and `?` one character. Takes each piece between stars as early as it can, which never backtracks. */
export function globMatches(glob: string, key: string): boolean {
  let from = 0;
  return glob.split('*').every((piece, index, pieces) => {
    const body = piece.replace(/[^\w?]/g, '\\$&').replaceAll('?', '.');
    const pattern = new RegExp(`${index === 0 ? '^' : ''}${body}${index === pieces.length - 1 ? '$' : ''}`, 'g');
    pattern.lastIndex = from;
    const found = pattern.test(key);
    from = pattern.lastIndex;
    return found;
  });
}
