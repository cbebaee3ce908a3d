import { DefaultPayloadConverter, type Payload } from '@temporalio/common';
import { UNDECODABLE } from '../core/signals.js';

/** A payload that throws while it is decoded fails the workflow task for ever, before any handler can catch it. */
class ForgivingConverter extends DefaultPayloadConverter {
  override fromPayload<Value>(...args: [Payload, ...unknown[]]): Value {
    try {
      return super.fromPayload<Value>(...(args as [Payload]));
    } catch {
      return { [UNDECODABLE]: true } as Value;
    }
  }
}

export const payloadConverter: DefaultPayloadConverter = new ForgivingConverter();
