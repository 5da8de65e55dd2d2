import { createHash, timingSafeEqual } from 'node:crypto';
import {
  coreServices,
  createBackendModule,
} from '@backstage/backend-plugin-api';
import { AuthenticationError } from '@backstage/errors';
import {
  authProvidersExtensionPoint,
  createProxyAuthenticator,
  createProxyAuthProviderFactory,
} from '@backstage/plugin-auth-node';

const COOKIE = 'strata-sign-in';
const COOKIE_LIFETIME_MS = 365 * 24 * 60 * 60 * 1000;
const GUEST = 'user:default/guest';

function matches(given: unknown, token: string): boolean {
  const digest = (text: string): Buffer =>
    createHash('sha256').update(text).digest();
  return (
    typeof given === 'string' && timingSafeEqual(digest(given), digest(token))
  );
}

/**
 * Guest sign-in for whoever has opened the link that scripts/start prints. Jobs
 * can reach this port, so plain guest sign-in would let a plan approve itself.
 */
export const linkSignIn = createBackendModule({
  pluginId: 'auth',
  moduleId: 'link-sign-in',
  register(env) {
    env.registerInit({
      deps: {
        config: coreServices.rootConfig,
        providers: authProvidersExtensionPoint,
        rootRouter: coreServices.rootHttpRouter,
      },
      async init({ config, providers, rootRouter }) {
        const token = config.getString('auth.providers.guest.signInToken');

        rootRouter.use('/sign-in', (request, response) => {
          if (matches(request.query.token, token)) {
            response.cookie(COOKIE, token, {
              httpOnly: true,
              sameSite: 'strict',
              path: '/api/auth/guest',
              maxAge: COOKIE_LIFETIME_MS,
            });
          }
          response.redirect('/');
        });

        providers.registerProvider({
          providerId: 'guest',
          factory: createProxyAuthProviderFactory({
            authenticator: createProxyAuthenticator({
              defaultProfileTransform: async () => ({
                profile: { displayName: 'Guest' },
              }),
              initialize: () => undefined,
              async authenticate({ req }) {
                if (matches(req.cookies[COOKIE], token)) return { result: {} };
                throw new AuthenticationError(
                  'Open the sign-in link that scripts/start printed.',
                );
              },
            }),
            signInResolver: (_info, context) =>
              context.issueToken({
                claims: { sub: GUEST, ent: [GUEST, 'group:default/guests'] },
              }),
          }),
        });
      },
    });
  },
});
