import { stringifyError } from '@backstage/errors';
import { LineCounter, parseDocument, type YAMLError } from 'yaml';
import * as z from 'zod';
import { type Json } from '../json';
import { describeIssue } from './fields';
import {
  layerEntrySchema,
  layerSettingsSchema,
  nameFromPath,
  toLayerSpec,
  type LayerSpec,
} from './layerSpec';
import { offsetOf, tidySettings, yamlValue } from './yamlValue';

export const MANIFEST_FILE = 'strata.yaml';
export const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
const MAX_LAYERS = 20_000;

export interface ManifestProblem {
  line: number;
  cause: string;
}

export type Manifest =
  | { layers: LayerSpec[]; problems?: undefined }
  | { layers?: undefined; problems: ManifestProblem[] };

const manifestSchema = z.preprocess(
  tidySettings,
  z.strictObject(
    {
      defaults: z.preprocess(tidySettings, layerSettingsSchema).optional(),
      layers: z
        .array(
          z.preprocess(tidySettings, layerEntrySchema.nullable()),
          'must be a list of layers; write "layers: []" for none',
        )
        .max(MAX_LAYERS, `must have at most ${MAX_LAYERS} entries`),
    },
    'the file must be a mapping with a "layers" list',
  ),
);

type Locate = (path: PropertyKey[]) => number;

function toLayers(value: Json, lineOf: Locate): Manifest {
  const parsed = manifestSchema.safeParse(value);
  if (!parsed.success) {
    return {
      problems: parsed.error.issues.map(issue => ({
        line: lineOf(
          issue.code === 'unrecognized_keys'
            ? [...issue.path, issue.keys[0]]
            : issue.path,
        ),
        cause: describeIssue(issue),
      })),
    };
  }

  const { defaults, layers: entries } = parsed.data;
  const layers: LayerSpec[] = [];
  const problems: ManifestProblem[] = [];
  const indexByName = new Map<string, number>();
  entries.forEach((entry, index) => {
    if (!entry) return;
    const report = (cause: string): void => {
      problems.push({ line: lineOf(['layers', index]), cause });
    };
    const name = entry.name ?? nameFromPath(entry.path);
    const twin = name === undefined ? undefined : indexByName.get(name);
    if (name === undefined) {
      report(`the path "${entry.path}" makes no valid name; add a "name"`);
    } else if (twin !== undefined) {
      const line = lineOf(['layers', twin]);
      report(`the layer on line ${line} is also named "${name}"`);
    } else {
      indexByName.set(name, index);
      const variables = { ...defaults?.variables, ...entry.variables };
      layers.push(toLayerSpec(name, { ...defaults, ...entry, variables }));
    }
  });
  return problems.length > 0 ? { problems } : { layers };
}

function explain(
  { code, message, pos: [at] }: YAMLError,
  source: string,
): string {
  if (code === 'MULTIPLE_DOCS')
    return 'the file must hold one YAML document, not several';
  const [line] = source
    .slice(source.lastIndexOf('\n', at) + 1, at + 200)
    .split('\n', 1);
  return line.includes('\u00a0')
    ? 'the line has a no-break space, which YAML does not take for a space'
    : message;
}

/** Reads a strata.yaml. Any problem rejects the whole file, so that a typo removes no layer. */
export function parseManifest(text: string): Manifest {
  // YAML counts a lone carriage return as a line break, and the parser does not.
  const source = text.replace(/\r(?!\n)/g, '\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number =>
    Math.max(1, lineCounter.linePos(offset).line);
  // Pretty errors quote the source, which may hold a sensitive variable.
  const document = parseDocument(source, {
    lineCounter,
    merge: true,
    // Tags such as !!binary and !!set have no counterpart among the engine's values.
    resolveKnownTags: false,
    prettyErrors: false,
  });
  const faults = [...document.errors, ...document.warnings];
  if (faults.length > 0) {
    return {
      problems: faults.map(fault => ({
        line: lineAt(fault.pos[0]),
        cause: explain(fault, source),
      })),
    };
  }
  try {
    return toLayers(yamlValue(document, MAX_LAYERS * 4), path =>
      lineAt(offsetOf(document, path)),
    );
  } catch (error) {
    // Unresolved aliases, and those that expand past the limit, surface here.
    return { problems: [{ line: 1, cause: stringifyError(error) }] };
  }
}

export function describeManifestProblem(problem: ManifestProblem): string {
  return `${MANIFEST_FILE}, line ${problem.line}: ${problem.cause}`;
}
