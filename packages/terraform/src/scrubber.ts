export const REDACTED = '(sensitive)';

/** Shorter text occurs anywhere by chance. */
export const MIN_LENGTH = 4;

/** Thousands of hexadecimal secrets use up every short prefix, so longer ones are found by a longer one. */
const LONG_PREFIX = 8;
const SLOT_BITS = 22;

function slotOf(text: string, start: number, length: number): number {
  let hash = 0;
  for (let at = start; at < start + length; at++)
    hash = Math.imul(hash + text.charCodeAt(at), 0x9e3779b1);
  return hash >>> (32 - SLOT_BITS);
}

/** Replaces any of many strings in a text, in time that is linear in the text. */
export class Scrubber {
  readonly #patterns = new Set<string>();
  /** The lengths of the patterns that begin alike. */
  readonly #lengths = new Map<number, number[]>();
  /** Answers most lookups without the map. */
  readonly #mayBegin = new Uint8Array(2 ** SLOT_BITS);

  add(pattern: string): void {
    if (pattern.length < MIN_LENGTH) return;
    this.#patterns.add(pattern);
    const slot = slotOf(
      pattern,
      0,
      pattern.length < LONG_PREFIX ? MIN_LENGTH : LONG_PREFIX,
    );
    const lengths = this.#lengths.get(slot) ?? [];
    if (!lengths.includes(pattern.length))
      this.#lengths.set(slot, [...lengths, pattern.length]);
    this.#mayBegin[slot] = 1;
  }

  has(text: string): boolean {
    return this.#patterns.has(text);
  }

  /** The result has as many lines as the text, so that the two can be compared line by line. */
  scrub(text: string): string {
    if (this.#patterns.size === 0) return text;
    let result = '';
    let doneUpTo = 0;
    for (let start = 0; start + MIN_LENGTH <= text.length; start++) {
      const end =
        start +
        Math.max(
          this.#longestAt(text, start, MIN_LENGTH),
          this.#longestAt(text, start, LONG_PREFIX),
        );
      if (end === start || end <= doneUpTo) continue;
      // Overlapping matches become one mark, so that no tail of either is left.
      if (start >= doneUpTo) result += text.slice(doneUpTo, start) + REDACTED;
      const lineBreaks =
        text.slice(Math.max(start, doneUpTo), end).split('\n').length - 1;
      result += `\n${REDACTED}`.repeat(lineBreaks);
      doneUpTo = end;
    }
    return result + text.slice(doneUpTo);
  }

  #longestAt(text: string, start: number, prefixLength: number): number {
    if (start + prefixLength > text.length) return 0;
    const slot = slotOf(text, start, prefixLength);
    if (!this.#mayBegin[slot]) return 0;
    const fits = (length: number): boolean =>
      start + length <= text.length &&
      this.has(text.slice(start, start + length));
    return Math.max(0, ...(this.#lengths.get(slot) ?? []).filter(fits));
  }
}
