export { catalogModuleStrata as default } from './module';
