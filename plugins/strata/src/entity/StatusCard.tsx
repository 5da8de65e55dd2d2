import { Button, Dialog, DialogBody, DialogHeader, Link } from '@backstage/ui';
import { count, layerKeyText } from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import styles from '../common/common.module.css';
import { Muted, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { LiveData } from '../data/LiveData';
import { StatusBar } from '../layers/StatusBar';
import { ChangeCounts } from '../plan/ChangeCounts';
import { useLinks } from '../routes';
import { EmbeddedRun } from '../runs/RunReview';
import { NoLayers } from './NoLayers';
import { useEntityLayers } from './useEntityLayers';

function Card(): JSX.Element {
  const links = useLinks();
  const [runId, setRunId] = useState<string>();
  const query = useEntityLayers({ status: 'needs-approval', limit: 5 });
  return (
    <Panel title="Infrastructure">
      <Loaded what="the layers" query={query}>
        {({ items, counts, totalItems }) => (
          <>
            {Object.values(counts).some(Boolean) ? (
              <StatusBar counts={counts} />
            ) : (
              <NoLayers />
            )}
            {items.map(layer => (
              <div key={layerKeyText(layer)} className={styles.spread}>
                <div className={styles.tight}>
                  <Link
                    href={links.layer(layer)}
                    weight="bold"
                    className={styles.wrap}
                  >
                    {layerKeyText(layer)}
                  </Link>
                  {layer.run?.summary && (
                    <ChangeCounts summary={layer.run.summary} />
                  )}
                </div>
                <Button
                  aria-label={`Review, ${layerKeyText(layer)}`}
                  onPress={() => setRunId(layer.run?.id)}
                >
                  Review
                </Button>
              </div>
            ))}
            {totalItems > items.length && (
              <Muted>
                The Infrastructure tab has{' '}
                {count(totalItems - items.length, 'more plan')} to review.
              </Muted>
            )}
          </>
        )}
      </Loaded>
      {runId && (
        <Dialog
          isOpen
          isDismissable
          width={1100}
          className={styles.readable}
          onOpenChange={() => setRunId(undefined)}
        >
          <DialogHeader>Review</DialogHeader>
          <DialogBody>
            <EmbeddedRun id={runId} />
          </DialogBody>
        </Dialog>
      )}
    </Panel>
  );
}

export function StatusCard(): JSX.Element {
  return (
    <LiveData>
      <Card />
    </LiveData>
  );
}
