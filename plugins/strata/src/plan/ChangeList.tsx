import { Text } from '@backstage/ui';
import {
  arrangeChanges,
  resourceKey,
  visible,
  type PlanSection,
  type ResourceChange,
} from '@strata/backstage-plugin-strata-common';
import { Fragment, useMemo } from 'react';
import common from '../common/common.module.css';
import { Gradually } from '../common/Gradually';
import { ChangeCard, type ChangeContext } from './ChangeCard';

const OPEN_AT_FIRST = 10;

export function Heading({ children }: { children: string }): JSX.Element {
  return (
    <Text as="h4" weight="bold" className={common.wrap}>
      {children}
    </Text>
  );
}

function titleOf({ destructive, module }: PlanSection): string {
  return `${destructive ? 'Destructive changes' : 'Changes'} in ${
    visible(module) || 'the root module'
  }`;
}

/** @param props.titled - Whether each module gets a heading. */
export function ChangeList(props: {
  resources: ResourceChange[];
  context: ChangeContext;
  titled?: boolean;
}): JSX.Element {
  const { resources, context, titled } = props;
  const rows = useMemo(
    () =>
      arrangeChanges(resources).flatMap(section =>
        section.groups.map((group, index) => ({
          group,
          title: index === 0 ? titleOf(section) : undefined,
        })),
      ),
    [resources],
  );
  return (
    <Gradually items={rows} first={50}>
      {shown =>
        shown.map(({ group, title }, index) => (
          <Fragment key={resourceKey(group.instances[0])}>
            {titled && title && <Heading>{title}</Heading>}
            <ChangeCard
              group={group}
              context={context}
              startsOpen={index < OPEN_AT_FIRST}
            />
          </Fragment>
        ))
      }
    </Gradually>
  );
}
