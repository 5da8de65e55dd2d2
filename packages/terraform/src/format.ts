import {
  describeIssue,
  isJsonObject,
  parseExactJson,
  type Json,
} from '@strata/backstage-plugin-strata-common';
import * as z from 'zod';

/** Any JSON value, passed on untouched. */
export const json = z.custom<Json>().optional();

/** A list that the engine omits, or writes as null, when it is empty. */
export function list<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z
    .array(item)
    .nullish()
    .transform(items => items ?? []);
}

/** An object as its entries. A record would drop one that is named `__proto__`. */
export function entries<T>(value: z.ZodType<T>): z.ZodType<[string, T][]> {
  return z.preprocess(
    object => (isJsonObject(object) ? Object.entries(object) : object ?? []),
    z.array(z.tuple([z.string(), value])),
  );
}

/** Reads one of the engine's JSON documents. Errors never quote it, since it holds secrets. */
export function readDocument<T>(
  what: string,
  schema: z.ZodType<T>,
  text: string,
): T {
  let value: Json;
  try {
    value = parseExactJson(text);
  } catch {
    throw new Error(`The ${what} is not valid JSON. It may be cut short.`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Error(
    `The ${what} is not in the expected format: ${describeIssue(
      parsed.error.issues[0],
    )}.`,
  );
}
