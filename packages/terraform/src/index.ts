export * from './backend';
export * from './events';
export { countPriorResources, readPlan, type PlanJson } from './plan/planJson';
export * from './plan/planSecrets';
export * from './plan/planView';
export * from './secrets';
export * from './state';
