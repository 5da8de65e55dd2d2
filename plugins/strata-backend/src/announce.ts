import type { LoggerService } from '@backstage/backend-plugin-api';
import { toError } from '@backstage/errors';
import type { EventsService } from '@backstage/plugin-events-node';
import type { SignalsService } from '@backstage/plugin-signals-node';
import {
  CATALOG_TOPIC,
  SIGNAL_CHANNEL,
} from '@strata/backstage-plugin-strata-common';
import { throttle } from 'lodash';
import type { Controller } from './controller/controller';

/**
 * Tells browsers and the catalog to look again. Both are bare hints: signals
 * reach every user, and whoever misses one finds the change by polling.
 * Returns the way to stop.
 */
export function announceChanges(
  controller: Controller,
  {
    signals,
    events,
    logger,
  }: { signals: SignalsService; events: EventsService; logger: LoggerService },
): () => void {
  const relay = (
    event: 'changed' | 'declared',
    intervalMs: number,
    send: () => Promise<void>,
  ): (() => void) => {
    const listener = throttle(() => {
      send().catch(error =>
        logger.warn('Could not announce a change', toError(error)),
      );
    }, intervalMs);
    controller.on(event, listener);
    return () => {
      controller.off(event, listener);
      listener.cancel();
    };
  };
  const stops = [
    relay('changed', 200, () =>
      signals.publish({
        recipients: { type: 'broadcast' },
        channel: SIGNAL_CHANNEL,
        message: {},
      }),
    ),
    relay('declared', 1000, () =>
      events.publish({ topic: CATALOG_TOPIC, eventPayload: {} }),
    ),
  ];
  return () => stops.forEach(stop => stop());
}
