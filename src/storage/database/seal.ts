import { ConfigError } from '../../core/errors.js';
import { type Cipher, isEncrypted } from '../cipher.js';

/** Encrypts the text of a column when there is a cipher. What was stored before there was one still reads. */
export interface Seal {
  close(text: string): string;
  open(stored: string): string;
}

/** Every text that is sealed is JSON or has had its white space trimmed, so none starts like this. */
export const SEALED = '\t';

export function decrypted(bytes: Buffer, cipher: Cipher | undefined): Buffer {
  if (!isEncrypted(bytes)) return bytes;
  if (cipher) return Buffer.from(cipher.decrypt(bytes));
  throw new ConfigError(
    'What is stored here is encrypted. Set ERRAND_ENCRYPTION_KEYS to the keys that the workers use.',
  );
}

export function createSeal(cipher: Cipher | undefined): Seal {
  return {
    close: (text) => (cipher ? SEALED + Buffer.from(cipher.encrypt(Buffer.from(text))).toString('base64') : text),
    open: (stored) =>
      stored.startsWith(SEALED) ? decrypted(Buffer.from(stored, 'base64'), cipher).toString() : stored,
  };
}
