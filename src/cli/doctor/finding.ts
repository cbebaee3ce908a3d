import { messageOf } from '../../core/text.js';

const PATIENCE_MS = 40_000;

export interface Finding {
  /** What was looked at. */
  check: string;
  status: 'ok' | 'warn' | 'fail';
  message: string;
  /** What to do about it. */
  fix?: string;
}

export type Verdict = Omit<Finding, 'check'>;

export const ok = (message: string): Verdict => ({ status: 'ok', message });
export const warn = (message: string, fix?: string): Verdict => ({ status: 'warn', message, fix });
export const fail = (message: string, fix?: string): Verdict => ({ status: 'fail', message, fix });

/** A look that throws or hangs is a finding too, so that the others are still made. */
export async function examine(check: string, look: () => Promise<Verdict | Verdict[]>): Promise<Finding[]> {
  const silence = new Promise<Verdict>((resolve) => {
    setTimeout(resolve, PATIENCE_MS, fail(`No answer in ${PATIENCE_MS / 1000} s.`)).unref();
  });
  const verdicts = await Promise.race([look().catch((error) => fail(messageOf(error))), silence]);
  return [verdicts].flat().map((verdict) => ({ check, ...verdict }));
}
