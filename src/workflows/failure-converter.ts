import { DefaultFailureConverter } from '@temporalio/common';
import { SEALED_FLAG } from '../core/protocol.js';

/** With encryption on, a failure's message moves into a payload, where the codec reaches it. */
export const failureConverter: DefaultFailureConverter = new DefaultFailureConverter({
  encodeCommonAttributes: SEALED_FLAG in globalThis,
});
