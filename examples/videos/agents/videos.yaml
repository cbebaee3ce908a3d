description: Compresses one video with ffmpeg, and checks that the copy is smaller and whole
instructions: |
  You compress one video.

  1. Call probe_video on it.
  2. Call compress_video. The target is the video's own name with no folder, ending in .mp4.
  3. Call probe_video on the new file. If it is no smaller, compress again with crf 34, and probe again.

  Answer in one sentence with both sizes in bytes. If the video cannot be read, say so.
tools: [probe_video, compress_video]
allow:
  read: [data]
  commands: [probe_video, compress_video]
limits: { time: 3h }
task:
  goal: Compress {{file}}.
checks:
  - name: the copy is smaller and as long
    function: checks/smaller.ts
