declare global {
  // Source text access: in Node 22 and current browsers, not in TypeScript's library.
  interface JSON {
    rawJSON(text: string): ExactNumber;
    isRawJSON(value: unknown): value is ExactNumber;
  }
}

/** A number that a double would round. `JSON.stringify` writes it digit for digit. */
export interface ExactNumber {
  readonly rawJSON: string;
}

export type Json =
  | null
  | boolean
  | number
  | string
  | ExactNumber
  | Json[]
  | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !JSON.isRawJSON(value)
  );
}

/** The member of an object or list, never one that it inherits. */
export function member(
  value: Json | undefined,
  key: string | number,
): Json | undefined {
  if (Array.isArray(value)) return value[Number(key)];
  return isJsonObject(value) && Object.hasOwn(value, key)
    ? value[key]
    : undefined;
}

/** Whether the value has at most `depth` levels of lists and objects. */
export function isShallow(value: Json, depth: number): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return true;
  return (
    depth > 0 &&
    Object.values(value).every(child => isShallow(child, depth - 1))
  );
}

/** A double keeps 15 digits, so shorter numbers without an exponent are safe. */
const SAFE_LENGTH = 15;

/** No document can hold this by chance or on purpose. */
const MARKER = `${Math.random()}${Math.random()}#`;

function endOfString(text: string, start: number): number {
  for (
    let quote = text.indexOf('"', start + 1);
    quote >= 0;
    quote = text.indexOf('"', quote + 1)
  ) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

/** Turns each number that a double would respell into a string that begins with `MARKER`. */
function quoteLongNumbers(text: string): string {
  const number = /[-+.\deE]+/y;
  const pieces: string[] = [];
  let copied = 0;
  for (let at = 0; at < text.length; ) {
    const character = text[at];
    if (character === '"') at = endOfString(text, at);
    else if (character !== '-' && (character < '0' || character > '9')) at++;
    else {
      number.lastIndex = at;
      const digits = number.exec(text)?.[0] ?? character;
      if (
        (digits.length > SAFE_LENGTH || /e/i.test(digits)) &&
        String(Number(digits)) !== digits
      ) {
        pieces.push(text.slice(copied, at), `"${MARKER}${digits}"`);
        copied = at + digits.length;
      }
      at += digits.length;
    }
  }
  return copied === 0 ? text : [...pieces, text.slice(copied)].join('');
}

function unquote(value: Json): Json {
  if (typeof value === 'string')
    return value.startsWith(MARKER)
      ? JSON.rawJSON(value.slice(MARKER.length))
      : value;
  if (Array.isArray(value))
    value.forEach((item, index) => (value[index] = unquote(item)));
  else if (isJsonObject(value))
    for (const key of Object.keys(value)) value[key] = unquote(value[key]);
  return value;
}

/**
 * Like `JSON.parse`, but loses no digit of any number. A reviver could do that
 * too, but takes several times the time and memory on a large plan.
 */
export function parseExactJson(text: string): Json {
  const quoted = quoteLongNumbers(text);
  const value: Json = JSON.parse(quoted);
  return quoted.length === text.length ? value : unquote(value);
}
