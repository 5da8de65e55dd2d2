import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

export function canSandbox(): boolean {
  const args = [
    '--unshare-user',
    '--unshare-pid',
    '--ro-bind',
    '/',
    '/',
    '--proc',
    '/proc',
    'true',
  ];
  return spawnSync('bwrap', args).status === 0;
}

function inUse(port: number): Error {
  return new Error(
    `Port ${port} is in use. Stop what listens there, or set STRATA_PORT.`,
  );
}

/**
 * Fails early if the port is taken. It also holds the port on the IPv6 loopback
 * address, and forwards it: browsers try that one first for `localhost`, and a
 * job that listened there would be handed the sign-in cookie.
 */
export async function reservePort(port: number): Promise<void> {
  const probe = createServer();
  await once(probe.listen(port, '127.0.0.1'), 'listening').catch(() => {
    throw inUse(port);
  });
  await once(probe.close(), 'close');

  const forwarder = createServer({ noDelay: true }, socket => {
    pipeline(
      socket,
      connect({ port, host: '127.0.0.1', noDelay: true }),
      socket,
      () => {},
    );
  });
  await once(forwarder.listen(port, '::1').unref(), 'listening').catch(
    error => {
      // Any other error means that the machine has no IPv6.
      if (error.code === 'EADDRINUSE') throw inUse(port);
    },
  );
}
