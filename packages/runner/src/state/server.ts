import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface StateServer {
  /** Points the engine's `http` backend here. Values from the environment stay out of the plan. */
  environment: Record<string, string>;
  /** The state as the engine last wrote it. */
  current(): string | undefined;
}

type Answer = [status: number, body?: string];

function digest(value = ''): Buffer {
  return createHash('sha256').update(value).digest();
}

/**
 * Serves one layer's state to one job as Terraform's `http` backend. Other jobs
 * share the loopback interface, so every request needs this job's password.
 *
 * @param save - Stores a write. Without it, the state is read-only.
 */
export async function serveState(
  initial: string | undefined,
  save?: (state: string) => Promise<void>,
): Promise<StateServer> {
  const password = randomBytes(32).toString('hex');
  const credential = digest(`Basic ${btoa(`strata:${password}`)}`);
  let state = initial;
  let lock: { id: unknown; info: string } | undefined;

  async function answer(request: IncomingMessage): Promise<Answer> {
    if (!timingSafeEqual(digest(request.headers.authorization), credential))
      return [401];
    if (request.method === 'GET')
      return state === undefined ? [404] : [200, state];
    if (!save) return [403];
    const body = await text(request);
    switch (request.method) {
      case 'LOCK':
        if (lock) return [423, lock.info];
        lock = { id: JSON.parse(body).ID, info: body };
        return [200];
      case 'UNLOCK':
        if (lock && lock.id !== JSON.parse(body).ID) return [409, lock.info];
        lock = undefined;
        return [200];
      case 'POST': {
        const id = new URL(request.url ?? '', 'http://state').searchParams.get(
          'ID',
        );
        if (lock && lock.id !== id) return [409, lock.info];
        await save(body);
        state = body;
        return [200];
      }
      default:
        return [405];
    }
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((): Answer => [500]);
    response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const address = `http://127.0.0.1:${
    (server.address() as AddressInfo).port
  }/state`;
  return {
    environment: {
      TF_HTTP_ADDRESS: address,
      TF_HTTP_USERNAME: 'strata',
      TF_HTTP_PASSWORD: password,
      ...(save && {
        TF_HTTP_LOCK_ADDRESS: address,
        TF_HTTP_UNLOCK_ADDRESS: address,
      }),
    },
    current: () => state,
  };
}
