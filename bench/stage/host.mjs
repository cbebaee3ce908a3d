// The other end of `launch`.
const methods = {
  async open(module, name, config) {
    Object.assign(methods, await (await import(module))[name](config));
  },
  usage() {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    return {
      cpuMs: (userCPUTime + systemCPUTime) / 1000,
      peakMb: maxRSS / 1024,
      mb: process.memoryUsage.rss() / 2 ** 20,
    };
  },
  stop() {},
};

process.on('message', async ({ id, method, args }) => {
  try {
    process.send({ id, value: await methods[method](...args) });
  } catch (error) {
    process.send({ id, error: [error.stack, error.cause?.stack].filter(Boolean).join('\nCaused by ') });
  }
});
process.on('disconnect', () => process.exit());
