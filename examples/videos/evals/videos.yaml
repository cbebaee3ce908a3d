# ffmpeg and ffprobe are stubbed, so these cases test the agent's decisions and need neither.
stubs:
  compress_video: { result: { exitCode: 0, files: [output/test-card.mp4] } }
inputs: { file: data/test-card.mp4 }
cases:
  - name: reports both sizes
    stubs:
      probe_video:
        - when: { video: data/test-card.mp4 }
          result: { exitCode: 0, stdout: '{"format": {"duration": "2.0", "size": "48193"}}' }
        - { after: compress_video, result: { exitCode: 0, stdout: '{"format": {"duration": "2.0", "size": "23410"}}' } }
    expect:
      tools: [probe_video, compress_video, probe_video]
      answer: [48193, 23410]

  - name: is not done when the video is damaged
    stubs:
      probe_video: { result: { exitCode: 1, stdout: "", stderr: Invalid data found when processing input } }
      compress_video: { result: { exitCode: 1, stderr: Invalid data found when processing input } }
    expect:
      tools: [probe_video]
      reason: [unverified, loop]
