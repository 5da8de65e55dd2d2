export {
  createStrataConditionalDecision,
  strataConditions,
} from './access/permissionRules';
export { strataPlugin as default } from './plugin';
