import { Button, Text } from '@backstage/ui';
import {
  count,
  MAX_BULK_ITEMS,
  type BulkLayerAction,
  type BulkResult,
} from '@strata/backstage-plugin-strata-common';
import chunk from 'lodash/chunk';
import { useState } from 'react';
import { BulkOutcome } from '../common/BulkOutcome';
import styles from '../common/common.module.css';
import { Problem } from '../common/Loaded';
import { useAction } from '../data/queries';
import { SuspendDialog } from './SuspendDialog';

const DONE: Record<BulkLayerAction, string> = {
  plan: 'Plans requested:',
  suspend: 'Suspended',
  resume: 'Resumed',
};

/** @param props.selected - Each as `project/name`. */
export function BulkActions({
  selected,
  onDone,
}: {
  selected: string[];
  onDone: () => void;
}): JSX.Element {
  const [asking, setAsking] = useState<'suspend' | 'resume'>();
  const action = useAction(
    async (
      api,
      { kind, reason }: { kind: BulkLayerAction; reason?: string },
    ) => {
      const results: BulkResult['results'] = [];
      for (const keys of chunk(selected, MAX_BULK_ITEMS))
        results.push(...(await api.actOnLayers(kind, keys, reason)).results);
      return { verb: DONE[kind], results };
    },
  );
  const onSuccess = (): void => {
    setAsking(undefined);
    onDone();
  };
  return (
    <>
      {selected.length > 0 && (
        <div
          className={styles.actionBar}
          role="group"
          aria-label="With the selected layers"
        >
          <Text weight="bold">{count(selected.length, 'layer')} selected</Text>
          <Button
            isPending={action.isPending}
            onPress={() => action.mutate({ kind: 'plan' }, { onSuccess })}
          >
            Plan
          </Button>
          <Button variant="secondary" onPress={() => setAsking('suspend')}>
            Suspend
          </Button>
          <Button variant="secondary" onPress={() => setAsking('resume')}>
            Resume
          </Button>
        </div>
      )}
      {action.data && selected.length === 0 && <BulkOutcome {...action.data} />}
      {action.error && !asking && (
        <Problem title="That did not work" error={action.error} />
      )}
      {asking && (
        <SuspendDialog
          kind={asking}
          subject={count(selected.length, 'layer')}
          action={action}
          onConfirm={reason =>
            action.mutate({ kind: asking, reason }, { onSuccess })
          }
          onClose={() => setAsking(undefined)}
        />
      )}
    </>
  );
}
