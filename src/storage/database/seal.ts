import { ConfigError } from '../../core/errors.js';
import { isEncrypted } from '../cipher.js';

export interface BytesCipher {
  encrypt(bytes: Uint8Array): Uint8Array;
  decrypt(bytes: Uint8Array): Uint8Array;
}

/** Encrypts the text of a column when there is a cipher. What was stored before there was one still reads. */
export interface Seal {
  close(text: string): string;
  open(stored: string): string;
}

/** Every text that is sealed is JSON or has had its white space trimmed, so none starts like this. */
export const SEALED = '\t';

export function decrypted(bytes: Buffer, cipher: BytesCipher | undefined): Buffer {
  if (!isEncrypted(bytes)) return bytes;
  if (cipher) return Buffer.from(cipher.decrypt(bytes));
  throw new ConfigError(
    'What is stored here is encrypted. Set ERRAND_ENCRYPTION_KEYS to the keys that the workers use.',
  );
}

export function createSeal(cipher: BytesCipher | undefined): Seal {
  return {
    close: (text) => (cipher ? SEALED + Buffer.from(cipher.encrypt(Buffer.from(text))).toString('base64') : text),
    open: (stored) =>
      stored.startsWith(SEALED) ? decrypted(Buffer.from(stored, 'base64'), cipher).toString() : stored,
  };
}
