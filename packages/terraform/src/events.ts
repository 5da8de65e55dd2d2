import type { ApplyStep } from '@strata/backstage-plugin-strata-common';
import * as z from 'zod';

const eventSchema = z.object({
  '@message': z.string(),
  type: z.string().optional(),
  hook: z
    .object({ resource: z.object({ addr: z.string() }).optional() })
    .optional(),
  diagnostic: z
    .object({
      severity: z.enum(['error', 'warning']),
      summary: z.string(),
      detail: z.string().default(''),
      snippet: z
        .object({
          code: z.string(),
          values: z.array(z.object({ statement: z.string() })).nullish(),
        })
        .optional(),
      range: z
        .object({ filename: z.string(), start: z.object({ line: z.number() }) })
        .optional(),
    })
    .optional(),
});

/** A diagnostic without the quoted source and values that the engine adds to it. */
export interface EngineDiagnostic {
  severity: 'error' | 'warning';
  summary: string;
  detail: string;
  /** From the root module's directory. */
  file?: string;
  line?: number;
}

export type EngineEvent =
  /** Made of addresses, counts and fixed words. */
  | { kind: 'progress'; text: string; step?: ApplyStep }
  /** Written by a provisioner, a provider or an unknown source: it may hold any value. */
  | { kind: 'output'; text: string }
  | { kind: 'diagnostic'; diagnostic: EngineDiagnostic };

const PROGRESS_TYPES = new Set([
  'apply_start',
  'apply_progress',
  'apply_complete',
  'apply_errored',
  'change_summary',
  'planned_change',
  'provision_start',
  'provision_complete',
  'provision_errored',
  'refresh_start',
  'resource_drift',
]);

const STEP_STATES = new Map<string, ApplyStep['state']>([
  ['apply_start', 'started'],
  ['apply_complete', 'done'],
  ['apply_errored', 'failed'],
]);

const SILENT_TYPES = new Set(['outputs', 'refresh_complete', 'version']);

const WITHHELD =
  'The details are left out, because the expression holds a sensitive value.';

/**
 * An expression can make a secret that is in no plan and no state, and so
 * cannot be scrubbed. The engine itself keeps secrets out of custom conditions.
 */
function mayQuoteSecret({
  summary,
  snippet,
}: NonNullable<z.infer<typeof eventSchema>['diagnostic']>): boolean {
  if (
    !snippet ||
    /^Invalid value for variable$|(condition|assertion) failed$/.test(summary)
  )
    return false;
  return (
    /\bsensitive\(/.test(snippet.code) ||
    Boolean(
      snippet.values?.some(({ statement }) =>
        /sensitive|ephemeral/.test(statement),
      ),
    )
  );
}

/** Reads a line of the engine's `-json` stream. Lines that add nothing to a log yield nothing. */
export function readEvent(line: string): EngineEvent | undefined {
  let event: z.infer<typeof eventSchema>;
  try {
    event = eventSchema.parse(JSON.parse(line));
  } catch {
    // A crash report, for instance.
    return line.trim() ? { kind: 'output', text: line } : undefined;
  }
  const { '@message': message, type = '', diagnostic } = event;
  if (diagnostic) {
    const { range, severity, summary, detail } = diagnostic;
    const text = { severity, summary, detail };
    if (mayQuoteSecret(diagnostic)) text.detail = WITHHELD;
    return {
      kind: 'diagnostic',
      diagnostic: { ...text, file: range?.filename, line: range?.start.line },
    };
  }
  if (SILENT_TYPES.has(type) || !message.trim()) return undefined;
  if (!PROGRESS_TYPES.has(type))
    return { kind: 'output', text: message.trim() };
  const [address, state] = [event.hook?.resource?.addr, STEP_STATES.get(type)];
  return {
    kind: 'progress',
    // An id is a value, and can be a copy of a secret that is not yet known as one.
    text: message.replace(/ \[\w+=.*\]$/s, ''),
    step: address && state ? { address, state } : undefined,
  };
}
