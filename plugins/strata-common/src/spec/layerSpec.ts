import * as z from 'zod';
import { isJsonObject, isShallow, type Json } from '../json';
import {
  ENGINES,
  entityRefSchema,
  MAX_NAME_LENGTH,
  nameSchema,
  pathSchema,
  refSchema,
  type Engine,
} from './fields';

const MAX_VALUE_DEPTH = 32;
const MAX_VARIABLES_LENGTH = 256 * 1024;

const variablesSchema = z
  .record(
    z
      .string()
      .regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, 'must be a valid variable name'),
    z
      .custom<Json>()
      .refine(value => isShallow(value, MAX_VALUE_DEPTH), {
        error: `must not be nested more than ${MAX_VALUE_DEPTH} deep`,
        abort: true,
      })
      .refine(
        value => !(isJsonObject(value) && 'fromOutput' in value),
        'must be a plain value; "fromOutput" is not supported',
      ),
  )
  .refine(
    variables => JSON.stringify(variables).length <= MAX_VARIABLES_LENGTH,
    `must together be at most ${MAX_VARIABLES_LENGTH / 1024} KiB`,
  );

/** What `defaults` in strata.yaml may set for every layer. */
export const layerSettingsSchema = z.strictObject({
  ref: refSchema
    .optional()
    .describe(
      'A branch, tag or full commit id that the project allows. Default: the default branch.',
    ),
  engine: z
    .string()
    .toLowerCase()
    .pipe(z.enum(ENGINES, 'must be "opentofu" or "terraform"'))
    .optional()
    .describe('`opentofu` (default) or `terraform`.'),
  owner: entityRefSchema('group')
    .optional()
    .describe(
      "A group or user who may view, plan and approve this layer. Default: only the project's owner and `access`.",
    ),
  system: entityRefSchema('system')
    .optional()
    .describe('The catalog System that the layer is part of.'),
  entity: entityRefSchema('component')
    .optional()
    .describe('A catalog entity whose page shows the layer.'),
  variables: variablesSchema
    .optional()
    .describe(
      "Values for the root module's input variables. A layer's own are merged over those in `defaults`, by name.",
    ),
});

/** One entry of `layers` in strata.yaml. */
export const layerEntrySchema = z.strictObject({
  path: pathSchema.describe(
    'The directory of the root module, from the root of the repository. Required.',
  ),
  name: nameSchema
    .optional()
    .describe(
      'Unique in the project. Default: the path, with `-` for `/`. The state belongs to the name.',
    ),
  ...layerSettingsSchema.shape,
});

export type LayerEntry = z.infer<typeof layerEntrySchema>;

/** The body of `PUT /layers/:project/:name`. */
export const layerRequestSchema = layerEntrySchema.extend({
  repository: z.string().trim().min(1).max(1024),
});

export type LayerRequest = z.input<typeof layerRequestSchema>;

/** A layer as every source hands it to the backend, with the defaults filled in. */
export interface LayerSpec {
  name: string;
  path: string;
  ref?: string;
  engine: Engine;
  owner?: string;
  system?: string;
  entity?: string;
  variables: Record<string, Json>;
}

/** The name of a layer that gives none, unless its path makes no valid one. */
export function nameFromPath(path: string): string | undefined {
  if (path === '.') return 'root';
  const name = path
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter(Boolean)
    .join('-');
  return name && name.length <= MAX_NAME_LENGTH ? name : undefined;
}

export function toLayerSpec(name: string, entry: LayerEntry): LayerSpec {
  const { path, ref, owner, system, entity } = entry;
  const { engine = 'opentofu', variables = {} } = entry;
  return { name, path, ref, engine, owner, system, entity, variables };
}
