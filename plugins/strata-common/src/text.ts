/** `count(1, 'layer')` is "1 layer", and `count(2, 'layer')` is "2 layers". */
export function count(amount: number, noun: string): string {
  // Locale data is slow to load and to consult, and a large diff has many small counts.
  return `${amount < 1000 ? amount : amount.toLocaleString('en-US')} ${noun}${
    amount === 1 ? '' : 's'
  }`;
}

export function shortSha(sha: string): string {
  return sha.slice(0, 7);
}

/** Spells out control and bidirectional characters, which could hide or reorder what a reviewer reads. */
export function visible(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu,
    character =>
      character === '\r'
        ? '\\r'
        : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The text, or its start and an ellipsis. */
export function clip(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;
}
