import { FieldFormatEntityPolicy } from '@backstage/catalog-model';
import type { CatalogLayer } from '@strata/backstage-plugin-strata-common';
import { toEntity } from './layerEntity';
import { LayerProvider } from './LayerProvider';

const layer = (name: string, more = {}): CatalogLayer => ({
  project: 'shop',
  name,
  owner: 'group:default/a',
  ...more,
});

describe('toEntity', () => {
  it('gives every layer a valid name of its own', async () => {
    const long = 'x-'.repeat(31);
    const entities = [
      layer('b-c', { project: 'a' }),
      layer('c', { project: 'a-b' }),
      layer(`${long}1`),
      layer(`${long}2`),
      layer(`${long}1`, { project: `${long}p` }),
    ].map(toEntity);

    expect(new Set(entities.map(entity => entity.metadata.name)).size).toBe(5);
    for (const entity of entities) {
      await expect(new FieldFormatEntityPolicy().enforce(entity)).resolves.toBe(
        entity,
      );
    }
  });
});

describe('LayerProvider', () => {
  it('sends small deltas of what differs, and removes nothing when Strata fails', async () => {
    let layers: CatalogLayer[] | undefined = Array.from(
      { length: 150 },
      (_, index) => layer(`n${index}`),
    );
    const provider = new LayerProvider({
      listPublished: async () => [
        'resource:strata/shop.gone',
        'resource:strata/shop.n1',
      ],
      async listLayers(cursor = '0') {
        if (!layers) throw new Error('Strata is down');
        const end = Number(cursor) + 60;
        const nextCursor = end < layers.length ? String(end) : undefined;
        return {
          items: layers.slice(end - 60, end),
          totalItems: layers.length,
          pageInfo: { nextCursor },
        };
      },
    });
    const applyMutation = jest.fn();
    await provider.connect({ applyMutation, refresh: jest.fn() });
    const deltas = async () => {
      applyMutation.mockClear();
      await provider.refresh().catch(() => {});
      return applyMutation.mock.calls.map(([{ added, removed }]) => [
        added.length,
        ...removed.map((r: { entityRef: string }) => r.entityRef),
      ]);
    };

    expect(await deltas()).toEqual([
      [100],
      [50],
      [0, 'resource:strata/shop.gone'],
    ]);
    expect(await deltas()).toEqual([]);
    layers = [
      layer('n0', { system: 'system:default/shop' }),
      ...layers.slice(2),
    ];
    expect(await deltas()).toEqual([[1], [0, 'resource:strata/shop.n1']]);
    layers = undefined;
    expect(await deltas()).toEqual([]);
  });
});
