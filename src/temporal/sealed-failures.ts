import { DefaultFailureConverter } from '@temporalio/common';

/** Moves a failure's message into a payload, where the codec reaches it. */
export const failureConverter: DefaultFailureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
