export { agent } from './agent.js';
export * from './batch/index.js';
