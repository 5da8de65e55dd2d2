export { strataApiRef } from './data/api';
export { isStrataAvailable } from './entity/ties';
export { strataPlugin as default } from './plugin';
