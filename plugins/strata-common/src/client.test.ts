import { http, HttpResponse } from 'msw';
import { setupServer } from 'msw/node';
import { StrataClient } from './client';

const base = 'http://backstage.test/api/strata';
const server = setupServer();
const client = new StrataClient({
  baseUrl: async () => base,
  fetch: (url, init) => fetch(url, init),
});

beforeAll(() => server.listen({ onUnhandledRequest: 'error' }));
afterAll(() => server.close());

describe('StrataClient', () => {
  it('encodes queries, and leaves out what is not set', async () => {
    server.use(
      http.get(`${base}/layers`, ({ request }) =>
        HttpResponse.json(new URL(request.url).search),
      ),
    );
    expect(
      await client.listLayers({
        q: 'a&b',
        related: ['x/y', 'z'],
        cursor: undefined,
      }),
    ).toBe('?q=a%26b&related=x%2Fy&related=z');
  });

  it('keeps every digit of an output', async () => {
    const text = '{"id":{"value":9007199254740993,"sensitive":false}}';
    server.use(
      http.get(`${base}/layers/a/b/outputs`, () => HttpResponse.text(text)),
    );
    expect(
      JSON.stringify(await client.getOutputs({ project: 'a', name: 'b' })),
    ).toBe(text);
  });

  it("rejects with the backend's reason", async () => {
    const body = {
      error: { name: 'ConflictError', message: 'Superseded.' },
      response: { statusCode: 409 },
    };
    server.use(
      http.post(`${base}/runs/1/approve`, () =>
        HttpResponse.json(body, { status: 409 }),
      ),
    );
    await expect(client.approve('1', 'digest')).rejects.toMatchObject({
      statusCode: 409,
      cause: { message: 'Superseded.' },
    });
  });
});
