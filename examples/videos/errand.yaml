commands:
  probe_video:
    description: A video's duration in seconds and its size in bytes.
    command: ffprobe
    args: [-v, error, -show_entries, "format=duration,size", -of, json, "{{video}}"]
    parameters: { video: path }
    effect: read
  compress_video:
    description: Compress one video to H.264 and AAC in an MP4 file.
    command: ffmpeg
    args:
      [
        -nostdin,
        -v,
        error,
        -y,
        -i,
        "{{source}}",
        -c:v,
        libx264,
        -crf,
        "{{crf}}",
        -pix_fmt,
        yuv420p,
        -vf,
        "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        -c:a,
        aac,
        -movflags,
        +faststart,
        "{{target}}",
      ]
    parameters:
      source: path
      target: { type: output, description: A name that ends in .mp4 }
      crf: { type: integer, min: 18, max: 40, default: 28, description: Higher gives a smaller and worse video }
    # It writes only to the run's own output folder, and doing so twice does no harm.
    effect: idempotent
    approval: false
    timeout: 1h
    concurrency: 2
