import {
  isJsonObject,
  member,
  type Json,
} from '@strata/backstage-plugin-strata-common';
import { signature } from './diff/masks';
import { MIN_LENGTH, Scrubber } from './scrubber';

/** A line of a secret, or its base64 out of alignment, is distinctive from this length on. */
const MIN_PART_LENGTH = 8;

/** These are in every sensitive map, and in everything else. */
const COMMONPLACE = /^(.?|true|false|null)$/;

/** Inside a longer base64 text a secret starts at one of three offsets, and shares its end digits with its neighbours. */
function base64Cores(secret: string): string[] {
  return [0, 1, 2].map(offset => {
    const bytes = Buffer.from(' '.repeat(offset) + secret);
    return bytes
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** The ways in which the engine's functions and providers commonly respell a value. */
function spellings(secret: string): Set<string> {
  const json = JSON.stringify(secret).slice(1, -1);
  const goJson = json.replace(
    /[<>&\u2028\u2029]/g,
    character => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const query = new URLSearchParams({ v: secret }).toString().slice(2);
  // YAML indents each line, and a provisioner's output arrives line by line.
  const lines = secret
    .split('\n')
    .map(line => line.trim())
    .filter(line => line.length >= MIN_PART_LENGTH);
  return new Set([
    ...[
      secret,
      secret.trim(),
      json,
      goJson,
      query,
      query.replaceAll('+', '%20'),
      Buffer.from(secret).toString('base64'),
    ],
    ...(secret.length >= MIN_PART_LENGTH
      ? [...lines, ...base64Cores(secret)]
      : []),
  ]);
}

/** Tells most objects apart without reading their values. */
function outline(value: object): string {
  return Object.keys(value).sort().join();
}

/**
 * Values known to be secret. The engine's masks miss a secret that was copied
 * into another attribute, so values are also hidden for what they are.
 */
export class Secrets {
  readonly #values = new Set<string>();
  readonly #scrubber = new Scrubber();
  /** Sensitive objects, whose keys are secret too: signatures by outline. */
  readonly #objects = new Map<string, Set<string>>();
  /** Sensitive numbers, with the names of their attributes. A small one means nothing without. */
  readonly #numbers = new Set<string>();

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

  /** Adds a value that is sensitive as a whole, under the name of its attribute. */
  addWhole(value: Json | undefined, name = ''): void {
    this.add(value);
    if (typeof value === 'number') this.#numbers.add(`${name}=${value}`);
    if (isJsonObject(value) && outline(value) !== '') {
      const alike = this.#objects.get(outline(value)) ?? new Set();
      this.#objects.set(outline(value), alike.add(signature(value)));
    }
  }

  /** Adds the parts of the value that one of the engine's masks marks. */
  addMasked(value: Json | undefined, mask: Json | undefined, name = ''): void {
    if (mask === true) this.addWhole(value, name);
    else if (Array.isArray(mask) || isJsonObject(mask)) {
      for (const [key, child] of Object.entries(mask))
        this.addMasked(
          member(value, key),
          child,
          Array.isArray(mask) ? '' : key,
        );
    }
  }

  /** The secret strings and numbers, for another `Secrets` to `add`. */
  reveal(): string[] {
    return [...this.#values];
  }

  /** Whether the value as a whole, under this attribute name, is a secret. */
  is(value: Json | undefined, name?: string): boolean {
    if (typeof value === 'string')
      return this.#values.has(value) || this.#scrubber.has(value);
    if (
      typeof value === 'number' &&
      name &&
      this.#numbers.has(`${name}=${value}`)
    )
      return true;
    if (typeof value === 'number' || JSON.isRawJSON(value))
      return this.#scrubber.has(JSON.stringify(value));
    if (!isJsonObject(value) || this.#objects.size === 0) return false;
    return this.#objects.get(outline(value))?.has(signature(value)) ?? false;
  }

  /** Whether a secret occurs anywhere in the value. */
  occurIn(value: Json | undefined, name?: string): boolean {
    if (this.is(value, name)) return true;
    if (typeof value === 'string') return this.scrub(value) !== value;
    return (
      (Array.isArray(value) || isJsonObject(value)) &&
      Object.entries(value).some(
        ([key, child]) => this.scrub(key) !== key || this.occurIn(child, key),
      )
    );
  }

  scrub(text: string): string {
    return this.#scrubber.scrub(text);
  }

  #addText(secret: string): void {
    if (COMMONPLACE.test(secret) || this.#values.has(secret)) return;
    this.#values.add(secret);
    if (secret.trim().length < MIN_LENGTH) return;
    for (const spelling of spellings(secret)) this.#scrubber.add(spelling);
  }
}
