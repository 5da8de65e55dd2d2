import { SearchField } from '@backstage/ui';
import { useEffect, useRef, useState } from 'react';
import { useUrlState } from './useUrlState';

const PAUSE_MS = 200;

/** A search field whose text becomes the URL's `q` once typing pauses. */
export function UrlSearch({
  label,
  placeholder,
}: {
  label: string;
  placeholder: string;
}): JSX.Element {
  const url = useUrlState();
  const latest = useRef(url);
  latest.current = url;
  const [typed, setTyped] = useState<string>();
  const q = url.get('q') ?? '';

  useEffect(() => {
    if (typed === undefined) return undefined;
    // Once the URL has caught up it leads again, so that links and the back button work.
    if (typed === q) return setTyped(undefined);
    const timer = setTimeout(() => latest.current.set({ q: typed }), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, q]);

  return (
    <SearchField
      aria-label={label}
      placeholder={placeholder}
      value={typed ?? q}
      onChange={setTyped}
      style={{ flex: '1 1 180px' }}
    />
  );
}
