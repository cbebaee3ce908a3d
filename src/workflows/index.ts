export { agent } from './agent.js';
export * from './batch/batch.js';
