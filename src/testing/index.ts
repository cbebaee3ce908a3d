export { answer, call, type ErrorReply, type ModelReply, type Reply } from './reply.js';
export type { ScriptedMessage, ScriptedRequest, ScriptedResult } from './request.js';
export {
  type Responder,
  type ScriptedModel,
  type ScriptedModelOptions,
  type Step,
  startScriptedModel,
} from './scripted-model.js';
