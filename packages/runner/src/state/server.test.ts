import { serveState } from './server';

async function serve(
  initial?: string,
  save?: (state: string) => Promise<void>,
) {
  const { environment } = await serveState(initial, save);
  return async (
    method: string,
    body?: string,
    query = '',
    password = environment.TF_HTTP_PASSWORD,
  ) => {
    const headers = { authorization: `Basic ${btoa(`strata:${password}`)}` };
    const response = await fetch(environment.TF_HTTP_ADDRESS + query, {
      method,
      body,
      headers,
    });
    return `${response.status} ${await response.text()}`.trim();
  };
}

describe('serveState', () => {
  it("refuses another job's password, and every write of a plan", async () => {
    const call = await serve('old');
    expect([
      await call('GET', undefined, '', 'other'),
      await call('POST', 'new'),
      await call('GET'),
    ]).toEqual(['401', '403', '200 old']);
  });

  it('lets only the holder of the lock write', async () => {
    const save = jest.fn().mockResolvedValue(undefined);
    const call = await serve(undefined, save);
    expect([await call('GET'), await call('LOCK', '{"ID":"a"}')]).toEqual([
      '404',
      '200',
    ]);
    expect([
      await call('LOCK', '{"ID":"b"}'),
      await call('POST', 'b', '?ID=b'),
      await call('UNLOCK', '{"ID":"b"}'),
    ]).toEqual(['423 {"ID":"a"}', '409 {"ID":"a"}', '409 {"ID":"a"}']);
    expect([
      await call('POST', 'a', '?ID=a'),
      await call('DELETE'),
      await call('GET'),
    ]).toEqual(['200', '405', '200 a']);
    expect(save.mock.calls).toEqual([['a']]);
  });

  it('does not confirm a write that it could not keep', async () => {
    const call = await serve('old', () =>
      Promise.reject(new Error('The disk is full')),
    );
    expect([await call('POST', 'new'), await call('GET')]).toEqual([
      '500',
      '200 old',
    ]);
  });
});
