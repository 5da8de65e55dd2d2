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

function keepDigits(
  _key: string,
  value: unknown,
  context?: { source?: string },
): unknown {
  return typeof value === 'number' &&
    context?.source !== undefined &&
    context.source !== String(value)
    ? JSON.rawJSON(context.source)
    : value;
}

const LONG_NUMBER =
  /(?:^|[\s:,[])-?(?:[\d.]{16,}(?:[eE][+-]?\d+)?|[\d.]+[eE][+-]?\d+)(?![^\s,\]}])/;

/** Like `JSON.parse`, but loses no digit of any number. */
export function parseExactJson(text: string): Json {
  // A reviver makes parsing several times slower, and up to 15 digits survive without one.
  return LONG_NUMBER.test(text)
    ? JSON.parse(text, keepDigits)
    : JSON.parse(text);
}
