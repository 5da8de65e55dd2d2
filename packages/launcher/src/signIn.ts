import { StrataClient } from '@strata/backstage-plugin-strata-common';

export interface Session {
  /** A Backstage token of the guest. */
  token: string;
  client: StrataClient;
}

/** Signs in to a portal of scripts/start, as the browser does. */
export async function signIn(
  origin: string,
  signInToken: string,
): Promise<Session> {
  const response = await fetch(`${origin}/api/auth/guest/refresh`, {
    headers: { cookie: `strata-sign-in=${signInToken}` },
  });
  if (!response.ok)
    throw new Error(`Signing in failed with status ${response.status}.`);
  const { token } = (await response.json()).backstageIdentity;
  const client = new StrataClient({
    baseUrl: async () => `${origin}/api/strata`,
    fetch: (url, init) =>
      fetch(url, {
        ...init,
        headers: { ...init.headers, authorization: `Bearer ${token}` },
      }),
  });
  return { token, client };
}
