import type { ResourceChangeJson } from './planJson';

const CAUSES = new Map([
  ['replace_because_cannot_update', 'It cannot be updated in place'],
  [
    'replace_because_tainted',
    'It is tainted: its creation did not finish cleanly',
  ],
  ['replace_by_request', 'Its replacement was requested'],
  ['replace_by_triggers', 'Something in its replace_triggered_by changes'],
  ['delete_because_no_resource_config', 'It is no longer in the configuration'],
  ['delete_because_count_index', 'Its index is beyond the new count'],
  ['delete_because_each_key', 'Its key is no longer in for_each'],
  ['delete_because_no_module', 'Its module is no longer in the configuration'],
  [
    'delete_because_no_move_target',
    'It was moved to an address that is not in the configuration',
  ],
  ['delete_because_enabled_false', 'It is no longer enabled'],
  ['read_because_config_unknown', 'Its arguments are not known until apply'],
  ['read_because_dependency_pending', 'It depends on something that changes'],
  ['read_because_check_nested', 'It is read again to verify a check block'],
  [
    'forgot_because_lifecycle_destroy_in_state',
    'Its state records lifecycle destroy = false',
  ],
  [
    'forgot_because_lifecycle_destroy_in_config',
    'Its lifecycle says destroy = false',
  ],
]);

function wrongRepetition({ index }: ResourceChangeJson): string {
  if (index === undefined) return 'The resource now uses count or for_each';
  return `The resource no longer uses ${
    typeof index === 'string' ? 'for_each' : 'count'
  }`;
}

/** The engine's reason for an action, in words. A reason that is new to us is shown as it is. */
export function describeCause(
  resource: ResourceChangeJson,
): string | undefined {
  const reason = resource.action_reason;
  if (resource.deposed) {
    return 'It is left over from a replacement that did not finish';
  }
  if (reason === 'delete_because_wrong_repetition')
    return wrongRepetition(resource);
  return reason && (CAUSES.get(reason) ?? reason.replaceAll('_', ' '));
}
