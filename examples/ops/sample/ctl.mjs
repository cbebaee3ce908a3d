// The sample platform's command line, in the place of kubectl or the like: node sample/ctl.mjs URL ACTION SERVICE
const [platform, action, service] = process.argv.slice(2);
try {
  const response = await fetch(`${platform}/${service}/${action}`, { method: 'POST' });
  console.log(await response.text());
  process.exitCode = response.ok ? 0 : 1;
} catch {
  console.error(`The sample platform did not answer at ${platform}. Start it with: node sample/platform.mjs`);
  process.exitCode = 1;
}
