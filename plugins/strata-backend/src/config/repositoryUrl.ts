import { createHash } from 'node:crypto';
import { InputError } from '@backstage/errors';

const PROTOCOLS = ['https:', 'http:', 'file:'];

/**
 * The URL in the one spelling that is both checked against projects and given
 * to Git. Errors do not quote it, since it may hold a token.
 */
export function cleanUrl(text: string): string {
  const url = URL.parse(text.trim());
  if (!url || !PROTOCOLS.includes(url.protocol)) {
    throw new InputError(
      'A repository must be an https://, http:// or file:// URL.',
    );
  }
  if (url.username || url.password) {
    throw new InputError(
      'A repository URL must not hold a user name or token.',
    );
  }
  // Git and servers decode these, which would let a URL leave its prefix.
  if (/[?#]|%(2f|5c|25|00|0a|0d)|\.\.;/i.test(url.href)) {
    throw new InputError(
      'A repository URL must be a plain path, with no query or encoded separator.',
    );
  }
  url.pathname = url.pathname
    .replace(/\/{2,}/g, '/')
    .replace(
      /%[2-7][0-9a-f]/gi,
      escape => /[\w.~-]/.exec(decodeURIComponent(escape))?.[0] ?? escape,
    );
  return url.href;
}

/** The same for every spelling of one repository. */
export function repositoryId(url: string): string {
  const bare = url.replace(/\/+$/, '').replace(/\/?\.git$/, '');
  const identity = bare.startsWith('file:') ? bare : bare.toLowerCase();
  return createHash('sha256').update(identity).digest('hex').slice(0, 32);
}
