import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { ConfigError } from '../core/errors.js';

/** AES-256-GCM under a ring of keys: the first encrypts, and any of them decrypts. */
export interface Cipher {
  encrypt(bytes: Uint8Array): Uint8Array;
  /** Bytes that were stored before encryption was turned on come back as they are. */
  decrypt(bytes: Uint8Array): Uint8Array;
}

// A sealed message is: mark, key id, nonce, ciphertext, tag. No UTF-8 text starts with the mark's first byte.
const MARK = Buffer.from('\xffERRAND1', 'latin1');
const KEY_ID_BYTES = 8;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEADER_BYTES = MARK.length + KEY_ID_BYTES;

export function isEncrypted(bytes: Uint8Array): boolean {
  return MARK.equals(bytes.subarray(0, MARK.length));
}

function parseKey(text: string, position: number): Buffer {
  if (/^[0-9a-f]{64}$/i.test(text)) return Buffer.from(text, 'hex');
  if (/^[\w+/-]{43}=?$/.test(text)) return Buffer.from(text, 'base64');
  throw new ConfigError(
    `Key ${position + 1} of ERRAND_ENCRYPTION_KEYS is not 32 bytes in base64 or hex. ` +
      'Make one with `openssl rand -base64 32`, and put commas between keys.',
  );
}

function idOf(key: Buffer): Buffer {
  return createHash('sha256').update('errand key id').update(key).digest().subarray(0, KEY_ID_BYTES);
}

/** Undefined when ERRAND_ENCRYPTION_KEYS is not set. */
export function cipherFromEnv(env: NodeJS.ProcessEnv): Cipher | undefined {
  const ring = (env.ERRAND_ENCRYPTION_KEYS ?? '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(parseKey)
    .map((key) => ({ key, header: Buffer.concat([MARK, idOf(key)]) }));
  const [current] = ring;
  if (!current) return undefined;

  return {
    encrypt(bytes) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv('aes-256-gcm', current.key, nonce).setAAD(current.header);
      return Buffer.concat([current.header, nonce, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]);
    },
    decrypt(bytes) {
      if (!isEncrypted(bytes)) return bytes;
      const header = Buffer.from(bytes.subarray(0, HEADER_BYTES));
      const key = ring.find((entry) => entry.header.equals(header))?.key;
      if (!key) {
        throw new ConfigError(
          `This data was encrypted with a key (id ${header.toString('hex', MARK.length)}) that is not in ` +
            'ERRAND_ENCRYPTION_KEYS. Add that key after the current one.',
        );
      }
      try {
        const body = HEADER_BYTES + NONCE_BYTES;
        const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(HEADER_BYTES, body), {
          authTagLength: TAG_BYTES,
        });
        decipher.setAAD(header).setAuthTag(bytes.subarray(-TAG_BYTES));
        return Buffer.concat([decipher.update(bytes.subarray(body, -TAG_BYTES)), decipher.final()]);
      } catch (cause) {
        throw new Error('Encrypted data was changed or cut short after it was written, so it cannot be read.', {
          cause,
        });
      }
    },
  };
}
