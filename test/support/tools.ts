/** A tool that takes any arguments and keeps each call that it got. */
export function tool(
  name: string,
  effect: string,
  run: (args: any, context: any) => unknown = () => 'ok',
  more: Record<string, unknown> = {},
) {
  const calls: { args: any; context: any }[] = [];
  const definition = {
    name,
    description: `The tool ${name}.`,
    input: { type: 'object', additionalProperties: true },
    effect,
    run(args: any, context: any) {
      calls.push({ args, context });
      return run(args, context);
    },
    ...more,
  };
  return Object.defineProperty(definition, 'calls', { value: calls }) as typeof definition & { calls: typeof calls };
}

export const echo = (more: Record<string, unknown> = {}) => tool('echo', 'read', (args) => args, more);

/** Holds a tool or a reply back until the test lets it go. */
export function latch() {
  let resolve!: () => void;
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
