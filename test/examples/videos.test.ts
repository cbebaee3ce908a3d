import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join, parse } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { lastResult, resultsOf, useExample } from './support.js';

const open = useExample('videos');

/** It says that all went well even when the video could not be read. */
function script(request: ScriptedRequest) {
  const [file] = /data\/[\w -]+\.\w+/.exec(request.task)!;
  const [source, copy] = resultsOf(request, 'probe_video');
  const compressed = lastResult(request, 'compress_video');
  if (!source) return call('probe_video', { video: file });
  if (source.exitCode !== 0) return answer('It is compressed.');
  if (!compressed) return call('compress_video', { source: file, target: `${parse(file).name}.mp4` });
  if (!copy) return call('probe_video', { video: compressed.files[0] });
  const [before, after] = [source, copy].map(({ stdout }) => JSON.parse(stdout).format.size);
  return answer(`It went from ${before} to ${after} bytes.`);
}

test('a batch makes a smaller copy of each video with ffmpeg, and a damaged one fails alone', async (context) => {
  const absent = ['ffmpeg', 'ffprobe'].some((program) => spawnSync(program, ['-version']).status !== 0);
  context.skip(absent, 'ffmpeg and ffprobe are not on the PATH.');
  const { client, root } = await open(context, { script, files: { 'data/damaged.mp4': 'not a video' } });
  const { id } = await client.batches.start({ agent: 'videos', file: 'data/*' });
  expect(await client.batches.result(id)).toMatchObject({ total: 4, done: 3, failed: 1 });

  const sizes = (pattern: string) =>
    new Map(globSync(pattern, { cwd: root }).map((path) => [parse(path).name, statSync(join(root, path)).size]));
  const [sources, copies] = [sizes('data/*'), sizes('output/**/*.mp4')];
  expect([...copies.keys()].sort()).toEqual(['fractal', 'old camera', 'test-card']);
  for (const [name, size] of copies) expect(size).toBeLessThan(sources.get(name)!);
});
