import { useSearchParams } from 'react-router-dom';

export interface UrlState {
  get(name: string): string | undefined;
  /** An empty value removes the parameter. */
  set(changes: Record<string, string | undefined>): void;
}

/** State in the URL's query, so that a view can be bookmarked and shared. */
export function useUrlState(): UrlState {
  const [parameters, setParameters] = useSearchParams();
  return {
    get: name => parameters.get(name) || undefined,
    set(changes) {
      const next = new URLSearchParams(parameters);
      for (const [name, value] of Object.entries(changes)) {
        if (value) next.set(name, value);
        else next.delete(name);
      }
      setParameters(next, { replace: true });
    },
  };
}
