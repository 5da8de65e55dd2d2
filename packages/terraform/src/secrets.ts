import {
  isJsonObject,
  member,
  type Json,
} from '@strata/backstage-plugin-strata-common';

export const REDACTED = '(sensitive)';

/** Shorter secrets occur in ordinary text by chance, so only whole values are matched to them. */
const MIN_LENGTH = 4;
const MIN_LINE_LENGTH = 8;

/** Thousands of hexadecimal secrets use up every short prefix, so longer secrets are found by a longer one. */
const LONG_PREFIX = 8;
const SLOT_BITS = 22;

function slotOf(text: string, start: number, length: number): number {
  let hash = 0;
  for (let at = start; at < start + length; at++)
    hash = Math.imul(hash + text.charCodeAt(at), 0x9e3779b1);
  return hash >>> (32 - SLOT_BITS);
}

/** The ways in which the engine's functions and providers commonly respell a value. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const goJson = json.replace(
    /[<>&\u2028\u2029]/g,
    character => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const query = new URLSearchParams({ v: secret }).toString().slice(2);
  const base64 = Buffer.from(secret).toString('base64');
  return [secret, secret.trim(), json, goJson, query, base64];
}

/**
 * Values known to be secret. The engine's masks miss a secret that was copied
 * into another attribute, so text is also scrubbed by value.
 */
export class Secrets {
  readonly #values = new Set<string>();
  readonly #spellings = new Set<string>();
  /** The lengths of the spellings that begin alike. Scrubbing looks each position up here, which keeps it linear. */
  readonly #lengths = new Map<number, number[]>();
  /** Answers most of those lookups without the map. */
  readonly #mayBegin = new Uint8Array(2 ** SLOT_BITS);

  /** Adds every string and number in the value. */
  add(value: Json | undefined): void {
    if (Array.isArray(value) || isJsonObject(value)) {
      for (const child of Object.values(value)) this.add(child);
    } else if (typeof value === 'string') {
      this.#addText(value);
    } else if (typeof value === 'number' || JSON.isRawJSON(value)) {
      const digits = JSON.stringify(value);
      if (digits.length >= MIN_LENGTH) this.#addText(digits);
    }
  }

  /** Adds the parts of the value that one of the engine's masks marks. */
  addMasked(value: Json | undefined, mask: Json | undefined): void {
    if (mask === true) this.add(value);
    else if (Array.isArray(mask) || isJsonObject(mask)) {
      for (const [key, child] of Object.entries(mask)) {
        this.addMasked(member(value, key), child);
      }
    }
  }

  /** The secrets themselves, for another `Secrets` to `add`. */
  reveal(): string[] {
    return [...this.#values];
  }

  /** A copy that also knows each line of a secret, for output that arrives line by line. */
  lineByLine(): Secrets {
    const copy = new Secrets();
    for (const value of this.#values) {
      copy.add(value);
      copy.add(
        value
          .split('\n')
          .map(line => line.trim())
          .filter(line => line.length >= MIN_LINE_LENGTH),
      );
    }
    return copy;
  }

  /** Whether the text as a whole is a secret. */
  is(text: string): boolean {
    return this.#values.has(text) || this.#spellings.has(text);
  }

  /** Whether a secret occurs anywhere in the value. */
  occurIn(value: Json | undefined): boolean {
    if (Array.isArray(value) || isJsonObject(value)) {
      return Object.entries(value).some(
        ([key, child]) => this.scrub(key) !== key || this.occurIn(child),
      );
    }
    if (value === undefined || value === null || typeof value === 'boolean') {
      return false;
    }
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return (
      (typeof value === 'string' && this.is(text)) || this.scrub(text) !== text
    );
  }

  scrub(text: string): string {
    if (this.#lengths.size === 0) return text;
    let result = '';
    let doneUpTo = 0;
    for (let start = 0; start + MIN_LENGTH <= text.length; start++) {
      const length = Math.max(
        this.#longestAt(text, start, MIN_LENGTH),
        this.#longestAt(text, start, LONG_PREFIX),
      );
      if (length === 0 || start + length <= doneUpTo) continue;
      // Overlapping secrets become one mark, so that no tail of either is left.
      if (start >= doneUpTo) result += text.slice(doneUpTo, start) + REDACTED;
      doneUpTo = start + length;
    }
    return result + text.slice(doneUpTo);
  }

  #longestAt(text: string, start: number, prefixLength: number): number {
    if (start + prefixLength > text.length) return 0;
    const slot = slotOf(text, start, prefixLength);
    if (!this.#mayBegin[slot]) return 0;
    const fits = (length: number): boolean =>
      start + length <= text.length &&
      this.#spellings.has(text.slice(start, start + length));
    return Math.max(0, ...(this.#lengths.get(slot) ?? []).filter(fits));
  }

  #addText(secret: string): void {
    if (secret === '' || this.#values.has(secret)) return;
    this.#values.add(secret);
    if (secret.trim().length < MIN_LENGTH) return;
    for (const spelling of new Set(spellings(secret))) {
      this.#spellings.add(spelling);
      const slot = slotOf(
        spelling,
        0,
        spelling.length < LONG_PREFIX ? MIN_LENGTH : LONG_PREFIX,
      );
      const lengths = this.#lengths.get(slot) ?? [];
      if (!lengths.includes(spelling.length))
        this.#lengths.set(slot, [...lengths, spelling.length]);
      this.#mayBegin[slot] = 1;
    }
  }
}
