import * as z from 'zod';

const eventSchema = z.object({
  '@message': z.string(),
  type: z.string().optional(),
  diagnostic: z
    .object({
      severity: z.enum(['error', 'warning']),
      summary: z.string(),
      detail: z.string().default(''),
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
  | { kind: 'progress'; text: string }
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

const SILENT_TYPES = new Set(['outputs', 'refresh_complete', 'version']);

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
    const { range, ...text } = diagnostic;
    return {
      kind: 'diagnostic',
      diagnostic: { ...text, file: range?.filename, line: range?.start.line },
    };
  }
  if (SILENT_TYPES.has(type) || !message.trim()) return undefined;
  // An id is a value, and can be a copy of a secret that is not yet known as one.
  return PROGRESS_TYPES.has(type)
    ? { kind: 'progress', text: message.replace(/ \[\w+=.*\]$/s, '') }
    : { kind: 'output', text: message.trim() };
}
