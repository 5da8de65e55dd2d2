import { posix } from 'node:path';
import {
  clip,
  MAX_DIAGNOSTICS,
  MAX_LOG_BATCH_LINES,
  MAX_LOG_LINE_LENGTH,
  MAX_LOG_LINES,
  type Diagnostic,
  type LogBatch,
} from '@strata/backstage-plugin-strata-common';
import { readEvent, Secrets, type EngineDiagnostic } from '@strata/terraform';

const MAX_HELD_LENGTH = 64 * 1024 * 1024;

/**
 * The job's log and diagnostics. Text that can hold a value is scrubbed, and
 * while secrets may exist that the runner has not seen, it is held back.
 */
export class JobLog {
  #secrets = new Secrets();
  #held: string[] | undefined;
  #heldLength = 0;
  #rawDiagnostics: EngineDiagnostic[] = [];
  #diagnostics: Diagnostic[] = [];
  #unsent: string[] = [];
  #written = 0;
  #sent = 0;
  #sending: Promise<void> | undefined;

  constructor(
    private readonly send: (batch: LogBatch) => Promise<void>,
    private readonly layerPath: string,
  ) {}

  /** Errors first. They are complete once `release` has been called. */
  get diagnostics(): Diagnostic[] {
    return this.#diagnostics
      .toSorted((a, b) => a.severity.localeCompare(b.severity))
      .slice(0, MAX_DIAGNOSTICS);
  }

  scrub(text: string): string {
    return this.#secrets.scrub(text);
  }

  know(secrets: Secrets): void {
    this.#secrets = secrets.lineByLine();
  }

  /** From now on, keeps free text back until `release`. */
  hold(): void {
    this.#held ??= [];
  }

  /** Logs the runner's own words. */
  say(text: string): void {
    for (const line of text.split('\n')) {
      if (++this.#written < MAX_LOG_LINES) {
        this.#unsent.push(clip(line, MAX_LOG_LINE_LENGTH));
      } else if (this.#written === MAX_LOG_LINES) {
        this.#unsent.push('The log has reached its limit. The job goes on.');
      }
    }
    this.#sending ??= this.#drain();
  }

  /** Takes a line that the engine printed. */
  engineLine(line: string): void {
    const event = readEvent(line);
    if (!event) return;
    if (event.kind === 'diagnostic') {
      // Every init from a mirror gives this warning, and nobody can act on it.
      if (event.diagnostic.summary.startsWith('Incomplete lock file')) return;
      this.#rawDiagnostics.push(event.diagnostic);
    } else if (event.kind === 'progress' || !this.#held) {
      this.say(this.scrub(event.text));
    } else if (this.#heldLength < MAX_HELD_LENGTH) {
      this.#heldLength += event.text.length;
      this.#held.push(event.text);
    }
  }

  /** Whether the engine gave an error with this summary. */
  hasError(summary: string): boolean {
    return [...this.#rawDiagnostics, ...this.#diagnostics].some(
      found => found.severity === 'error' && found.summary === summary,
    );
  }

  /** Logs what was held back, and the diagnostics, now that all secrets are known. */
  release(secrets: Secrets): void {
    this.know(secrets);
    for (const text of this.#held ?? []) this.say(this.scrub(text));
    if (this.#heldLength >= MAX_HELD_LENGTH) {
      this.say(
        'More output was held back than fits in memory. The rest is left out.',
      );
    }
    this.#held = undefined;
    for (const raw of this.#rawDiagnostics.splice(0)) this.#diagnose(raw);
  }

  /** Drops what was held back, because the secrets that it may hold cannot be known. */
  withhold(): void {
    this.#held = [];
    this.#rawDiagnostics = [];
    this.say(
      "The engine's errors and the provisioners' output are left out: they may hold new secrets, and the state that names those cannot be read.",
    );
  }

  async flush(): Promise<void> {
    await this.#sending;
  }

  #diagnose({ severity, summary, detail, file, line }: EngineDiagnostic): void {
    const diagnostic: Diagnostic = {
      severity,
      summary: clip(this.scrub(summary), 500),
      detail: clip(this.scrub(detail), 4000),
      file: file && clip(posix.join(this.layerPath, file), 1024),
      line,
    };
    this.#diagnostics.push(diagnostic);
    const where = file ? ` (${diagnostic.file}, line ${line})` : '';
    this.say(
      `${severity === 'error' ? 'Error' : 'Warning'}: ${
        diagnostic.summary
      }${where}`,
    );
    if (detail) this.say(diagnostic.detail.replace(/^/gm, '  '));
  }

  async #drain(): Promise<void> {
    // Lines that arrive in the same tick travel together.
    await new Promise(setImmediate);
    while (this.#unsent.length > 0) {
      const lines = this.#unsent.splice(0, MAX_LOG_BATCH_LINES);
      try {
        await this.send({ offset: this.#sent, lines });
        this.#sent += lines.length;
      } catch {
        // A log that the backend refuses must not stop an apply or its report.
        this.#unsent = [];
      }
    }
    this.#sending = undefined;
  }
}
