import type { Payload, PayloadCodec } from '@temporalio/common';
import proto from '@temporalio/proto';
import { type Cipher, cipherFromEnv } from '../storage/cipher.js';

export interface Encryption {
  codec: PayloadCodec;
  cipher: Cipher;
}

const ENCODING = Buffer.from('binary/encrypted');

/** The whole payload is sealed, metadata included. Plain payloads, such as the stock CLI's, are read as they are. */
function createCodec(cipher: Cipher): PayloadCodec {
  const wire = proto.temporal.api.common.v1.Payload;
  const isSealed = ({ metadata }: Payload): boolean => ENCODING.equals(metadata?.encoding ?? new Uint8Array());
  return {
    encode: async (payloads) =>
      payloads.map((payload) => ({
        metadata: { encoding: ENCODING },
        data: cipher.encrypt(wire.encode(payload).finish()),
      })),
    decode: async (payloads) =>
      payloads.map((payload) =>
        isSealed(payload) ? wire.decode(cipher.decrypt(payload.data ?? new Uint8Array())) : payload,
      ),
  };
}

/** Undefined when ERRAND_ENCRYPTION_KEYS is not set. */
export function encryptionFromEnv(env: NodeJS.ProcessEnv): Encryption | undefined {
  const cipher = cipherFromEnv(env);
  return cipher && { codec: createCodec(cipher), cipher };
}
