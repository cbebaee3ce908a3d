import type { Verdict, VerifyInput } from './input.js';

export type { Verdict, VerifyInput } from './input.js';

export async function verify(_input: VerifyInput): Promise<Verdict> {
  throw new Error('verify is not built yet');
}
