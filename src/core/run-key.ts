/** Safe as a folder's name on any system. The random end of the chain's first run id keeps two uses of one id apart. */
export function runKey(id: string, firstRunId: string): string {
  const name = id.replace(/[^\w-]+/g, '_').slice(0, 60);
  return `${name}-${firstRunId.replace(/\W/g, '').slice(-12)}`;
}

/** An output file's path from the project folder. */
export function outputPath(run: { key: string }, name: string): string {
  return `output/${run.key}/${name}`;
}
