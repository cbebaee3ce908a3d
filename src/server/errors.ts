import { isGrpcServiceError } from '@temporalio/client';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { ZodError } from 'zod';
import { ConfigError, RunError } from '../core/errors.js';
import { clip } from '../core/text.js';
import { causedBy } from '../temporal/start.js';

const STATUSES = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  closed: 409,
  too_large: 413,
  unsupported_type: 415,
  too_many: 429,
  internal: 500,
  no_worker: 503,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof STATUSES;
export const ERROR_CODES = Object.keys(STATUSES) as ErrorCode[];

/** A refusal, as the caller will read it. `field` is the part of the request to change. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: ContentfulStatusCode;

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly field?: string,
  ) {
    super(clip(message, 2000));
    this.status = STATUSES[code];
  }
}

export function invalid(field: string, problem: string): ApiError {
  return new ApiError('invalid', `${clip(field, 200)}: ${problem}`, clip(field, 200));
}

export function invalidShape({ issues: [issue] }: ZodError): ApiError {
  if (issue?.code === 'unrecognized_keys') return invalid([...issue.path, issue.keys[0]].join('.'), 'no such field');
  return invalid(issue?.path.join('.') || 'body', issue?.message ?? 'not valid');
}

/** gRPC's DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED and UNAVAILABLE. */
const TEMPORAL_IS_AWAY = [4, 8, 14];

function isTemporalAway(error: unknown): boolean {
  return causedBy(error, (cause) => isGrpcServiceError(cause) && TEMPORAL_IS_AWAY.includes(cause.code));
}

/** What to tell the caller about any error. The words of an unexpected one stay in the server's log. */
export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof RunError) return new ApiError(error.code, error.message);
  if (error instanceof ConfigError) return new ApiError('unavailable', error.message);
  if (error instanceof HTTPException && error.status === 415) {
    return new ApiError('unsupported_type', 'Content-Type: send application/json.', 'Content-Type');
  }
  if (error instanceof HTTPException && error.status === 400) return invalid('body', error.message);
  if (isTemporalAway(error)) return new ApiError('unavailable', 'Temporal is not answering. Try again in a moment.');
  return new ApiError('internal', 'The server met an unexpected error. Its log has the details.');
}
