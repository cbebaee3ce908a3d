import type { CheckFunction } from 'errand';

interface Probe {
  duration: string;
  size: string;
}

/** ffmpeg can exit with 0 on a source that was cut short, so this compares what ffprobe found in both files. */
const check: CheckFunction = async ({ inputs, calls }) => {
  let source: Probe | undefined;
  let copy: Probe | undefined;
  let target: string | undefined;
  for await (const { tool, ok, arguments: args, result } of calls()) {
    if (!ok) continue;
    const { exitCode, stdout, stderr } = result as { exitCode: number; stdout: string; stderr: string };
    if (tool === 'compress_video') {
      target = exitCode === 0 && args.source === inputs.file ? String(args.target).split('/').at(-1) : undefined;
      copy = undefined;
    } else if (tool === 'probe_video' && args.video === inputs.file) {
      if (exitCode !== 0) return `${inputs.file} cannot be read as a video: ${stderr.trim()}`;
      source = JSON.parse(stdout).format;
    } else if (tool === 'probe_video' && exitCode === 0 && String(args.video).split('/').at(-1) === target) {
      copy = JSON.parse(stdout).format;
    }
  }
  if (!source) return `Call probe_video on ${inputs.file}.`;
  if (!target) return `${inputs.file} has not been compressed. Call compress_video.`;
  if (!copy) return `Call probe_video on output/${target}.`;
  if (Math.abs(Number(copy.duration) - Number(source.duration)) > 0.5)
    return `The copy lasts ${copy.duration} s and the source ${source.duration} s, so the source may be damaged.`;
  return Number(copy.size) < Number(source.size) || 'The copy is no smaller. Compress it again with a higher crf.';
};

export default check;
