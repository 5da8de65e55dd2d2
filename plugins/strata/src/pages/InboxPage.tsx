import { Alert, ButtonLink } from '@backstage/ui';
import {
  layerKeyText,
  type BulkResult,
} from '@strata/backstage-plugin-strata-common';
import { useState } from 'react';
import { BulkOutcome } from '../common/BulkOutcome';
import styles from '../common/common.module.css';
import { MoreRows } from '../common/DataTable';
import { Empty, Panel } from '../common/Layout';
import { Loaded } from '../common/Loaded';
import { useLivePages } from '../data/queries';
import { InboxCard } from '../inbox/InboxCard';
import { useLinks } from '../routes';
import { SectionFrame } from './Frame';

export function InboxPage(): JSX.Element {
  const links = useLinks();
  const [outcome, setOutcome] = useState<BulkResult>();
  const query = useLivePages(['inbox'], (api, cursor) =>
    api.getInbox({ cursor, limit: 20 }),
  );
  return (
    <SectionFrame section="inbox" title="Waiting for you">
      {outcome && <BulkOutcome verb="Approved" {...outcome} />}
      <Loaded what="the inbox" query={query}>
        {({ items, interrupted }) => (
          <>
            {interrupted.map(({ id, number, layer, reason }) => (
              <Alert
                key={id}
                icon
                status="danger"
                className={styles.wrap}
                title={`${layerKeyText(
                  layer,
                )} is locked until someone acknowledges run #${number}`}
                description={reason}
                customActions={
                  <ButtonLink href={links.run(id)}>Open the run</ButtonLink>
                }
              />
            ))}
            {items.map(group => (
              <InboxCard
                key={group.changesDigest}
                group={group}
                onApproved={setOutcome}
              />
            ))}
            {items.length + interrupted.length === 0 && (
              <Panel>
                <Empty title="Nothing waits for you">
                  Plans that you may approve appear here by themselves. The
                  Layers tab shows those that wait for others.
                </Empty>
              </Panel>
            )}
          </>
        )}
      </Loaded>
      <MoreRows query={query} />
    </SectionFrame>
  );
}
