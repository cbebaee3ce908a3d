export { agent } from './agent.js';
