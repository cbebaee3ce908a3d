import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Batches } from '../../src/temporal/batches.js';
import { answer, call } from '../../src/testing/index.js';
import { type Cleanup, until, useTemporal } from '../support/harness.js';
import { tool } from '../support/tools.js';
import { type Person, refundOnce, serve, tokenOf } from './fixture.js';
import { slowModel } from './slow-model.js';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .map((folder) => join(folder, 'chromium'))
  .find((path) => existsSync(path));
if (!executablePath) console.warn('Skipping the console tests: there is no chromium on PATH.');
const inBrowser = test.skipIf(!executablePath);

const temporal = useTemporal();
let browser: Browser;
beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser?.close());

/** A page that must throw nothing, open no dialog, and ask no other host for anything. */
async function open(context: Cleanup, url: string, options: BrowserContextOptions = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options });

  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => void (faults.push(dialog.message()) && dialog.dismiss()));
  page.on('console', (line) => /Content Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().includes(new URL(url).host) || faults.push(request.url()));
  context.onTestFinished(async () => {
    if (process.env.ERRAND_TEST_SHOTS) await shoot(page, 'last');
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const signedIn = (url: string, person: Person) => `${url}/#/?token=${tokenOf(person)}`;
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

/** ERRAND_TEST_SHOTS names a folder for pictures of each page: on a desktop, in the dark, and on a phone. */
async function shoot(page: Page, name: string) {
  const folder = process.env.ERRAND_TEST_SHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  const viewport = page.viewportSize()!;
  const looks = [
    ['desktop', 1200, 'light'],
    ['dark', 1200, 'dark'],
    ['phone', 390, 'light'],
  ] as const;
  for (const [look, width, colorScheme] of looks) {
    await page.setViewportSize({ width, height: 700 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
  }
  await page.setViewportSize(viewport);
}

const LATE = [
  { carrier: 'Air', parcels: 412, late: 9 },
  { carrier: 'Rail', parcels: 655, late: 21 },
  { carrier: 'Road', parcels: 1280, late: 96 },
];
const REPORT = `# Late parcels in March

Road freight was late **96** times in 1,280 parcels, far more often than rail or air.

![Late parcels by carrier](late.svg)
`;
const plan = (done: number) => ({
  name: 'update_plan',
  arguments: {
    items: ['Count late parcels', 'Refund the lost order', 'Write the report'].map((text, at) => ({
      text,
      done: at < done,
    })),
  },
});

inBrowser(
  'a person starts a run, sees it stream, edits and approves a call across a restart, and reads the report',
  async (context) => {
    const refund = tool('refund_order', 'write', (args) => ({ refunded: args.amount }), {
      input: { type: 'object', properties: { order: { type: 'string' }, amount: { type: 'number', maximum: 500 } } },
    });
    const slow = await slowModel(context);
    const chart = {
      type: 'bar',
      title: 'Late parcels by carrier',
      data: LATE,
      x: 'carrier',
      y: 'late',
      saveAs: 'late.svg',
    };
    const { url, model, project, restart } = await serve(temporal, context, {
      env: slow.env,
      server: { temporalUi: 'http://127.0.0.1:8233' },
      settings: { models: { default: { model: 'gpt-4.1-mini', baseUrl: slow.env.OPENAI_BASE_URL } } },
      tools: [tool('count_parcels', 'read', () => LATE), refund],
      agents: {
        deliveries: {
          description: 'Reviews late deliveries and refunds lost orders.',
          tools: ['count_parcels', 'refund_order', 'make_chart', 'write_file'],
          planning: true,
          task: { goal: 'Review the late deliveries of {{month}} and refund lost orders.' },
          checks: [{ file: 'report.md' }],
        },
      },
      script: [
        {
          text: 'I will begin by counting the parcels of each carrier, and then look at the lost order.',
          calls: [plan(0)],
        },
        call('count_parcels', { month: 'March' }),
        {
          ...call('refund_order', { order: 'A-1042', amount: 180 }),
          text: 'The carrier has confirmed that this order is lost.',
        },
        {
          calls: [
            { name: 'make_chart', arguments: chart },
            { name: 'write_file', arguments: { path: 'report.md', content: REPORT } },
            plan(3),
          ],
        },
        answer('Road freight caused 96 late parcels. The lost order was refunded $120, as approved.'),
      ],
    });
    slow.upstream = model.env.OPENAI_BASE_URL;
    const page = await open(context, signedIn(url, 'manager'));
    await page.getByRole('link', { name: 'New run' }).click();
    expect(page.url()).not.toContain('token');
    await page.getByLabel('Agent').selectOption('deliveries');
    await page.getByLabel('Month').fill('March');
    await shoot(page, 'new');
    await press(page, 'Start run');

    await page.getByRole('heading', { name: 'Task' }).waitFor();
    // Words are not replayed, so the model begins only once they are seen to reach this page.
    await until(() => {
      project.storage.streams.publish(page.url().split('/').at(-1)!, 1, ' ');
      return page.locator('.draft').count();
    });
    slow.begin();
    await page.getByText('I will begin by').waitFor();
    expect(await page.getByText('look at the lost order').count()).toBe(0);
    slow.finish();

    await page.getByLabel('Say something').fill('Keep the report short.');
    await press(page, 'Edit');
    await press(page, 'Send message');
    await page.getByLabel('amount').fill('900');
    await press(page, 'Approve with edits');
    await page.getByRole('alert').getByText('500').waitFor();
    await shoot(page, 'edit');
    await restart(() => page.getByText('Connection lost').waitFor());
    await page.getByLabel('amount').fill('120');
    await press(page, 'Approve with edits');

    await page.getByText('Verified', { exact: true }).waitFor();
    expect(refund.calls.map(({ args }) => args)).toEqual([{ order: 'A-1042', amount: 120 }]);
    expect(await page.getByRole('heading', { name: /^Step/ }).count()).toBe(5);
    await page.getByText('Approved with edits by manager (verified)').waitFor();
    const report = page.getByRole('region', { name: 'report.md' });
    await report.getByRole('heading', { name: 'Late parcels in March' }).waitFor();
    await report.getByRole('img').evaluate((image: any) => image.decode());
    await shoot(page, 'report');
    await report.getByRole('button', { name: '1,280' }).click();
    await page.locator('#step-2:focus').getByText('"parcels": 1280').waitFor();

    await page.getByRole('link', { name: 'Runs' }).click();
    await page.getByRole('link', { name: /Review the late deliveries of March/ }).waitFor();
    await shoot(page, 'runs');
    await page.getByLabel('State').selectOption('failed');
    await page.getByText('None matches').waitFor();
    await page.getByRole('link', { name: 'Statistics' }).click();
    await page.getByRole('img', { name: /1 completed/ }).waitFor();
    await shoot(page, 'stats');
  },
);

inBrowser(
  "an approver follows a notification's link on a phone, signs in and rejects, by keyboard alone",
  async (context) => {
    const script = refundOnce({ order: 'A-1', payee: `shop\u202e${'x'.repeat(200)}` });
    const { url, start, pending, client } = await serve(temporal, context, {
      script,
      tools: [tool('refund', 'write')],
    });
    const id = await start({ user: 'sales' }, 'order 7/β?');
    const [request] = await pending(id);
    const link = `${url}/#/inbox/${encodeURIComponent(id)}/${request!.id}`;
    const page = await open(context, link, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });

    await page.locator('h1:focus').waitFor();
    await page.keyboard.press('Tab');
    await page.keyboard.type(`${tokenOf('finance')}\n`);
    await page.getByText('shop⟨U+202E⟩').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    expect(await page.getByRole('navigation').getByRole('link').allTextContents()).toEqual([
      expect.stringMatching(/^Inbox/),
    ]);
    await shoot(page, 'request');
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await page.locator('textarea:focus').waitFor();
    await page.keyboard.type('Wrong payee');
    await page.keyboard.press('Control+Enter');
    await page.getByText('Rejected').waitFor();
    expect((await client.trace(id)).find(({ type }) => type === 'decision')).toMatchObject({
      by: 'finance',
      text: 'Wrong payee',
    });
  },
);

inBrowser('markup in a task, a result, an answer or a file stays text', async (context) => {
  const markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>';
  const markdown = `${markup}\n\n[link](javascript:alert(3)) ![far](http://127.0.0.1:1/leak.png) ![near](p.svg)`;
  const files = {
    'report.md': markdown,
    'page.html': markup,
    'p.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(4)"/>',
  };
  const writes = Object.entries(files).map(([path, content]) => ({ name: 'write_file', arguments: { path, content } }));
  const { url, start, client } = await serve(temporal, context, {
    tools: [tool('fetch', 'read', () => markup)],
    agent: { tools: ['fetch', 'write_file'], grounding: false },
    script: [{ text: markup, calls: [{ name: 'fetch' }, ...writes] }, answer(markdown)],
  });
  await client.result(await start({ task: markup }));
  const page = await open(context, signedIn(url, 'viewer'));
  await page.getByRole('link', { name: markup }).click();
  await page.getByRole('region', { name: 'report.md' }).getByRole('img', { name: 'near' }).waitFor();
  const source = page.getByRole('region', { name: 'page.html' });
  await source.getByRole('button', { name: 'Show' }).click();
  await source.getByText(markup).waitFor();
  await page.getByRole('region', { name: 'Answer' }).getByText(markup).waitFor();
  expect(await page.locator('main script, main a[href^="javascript"], main img:not([src^="data:"])').count()).toBe(0);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    source.getByRole('button', { name: 'Download' }).click(),
  ]);
  expect(download.suggestedFilename()).toBe('page.html');
});

inBrowser("a batch's progress shows while it runs, and once it has ended", async (context) => {
  const { url, client, as } = await serve(temporal, context, {
    agent: { tools: ['ask_user'] },
    script: ({ task, step }) => {
      if (task.includes('bad')) return { refusal: 'No.' };
      return task.includes('vague') && step === 1
        ? call('ask_user', { question: 'Which one?', options: ['This', 'That'] })
        : answer('Done.');
    },
  });
  await new Batches(client).start({ agent: 'a', items: ['good', 'bad', 'vague'].map((task) => ({ task })) });
  await as('manager').when('/api/inbox', (inbox) => inbox.total === 1);
  const page = await open(context, signedIn(url, 'manager'));
  await page.getByRole('link', { name: 'Batches' }).click();
  await page.getByText('1 of 3').waitFor();
  expect(await page.getByRole('progressbar').getAttribute('aria-valuenow')).toBe('2');
  await shoot(page, 'batches');
  await page.getByRole('link', { name: /Inbox/ }).click();
  await press(page, 'That');
  await page.getByText('Nothing is waiting').waitFor();
  await as('manager').when('/api/batches', ({ batches }) => batches[0].closedAt);
  await page.getByRole('link', { name: 'Batches' }).click();
  await page.getByText('2 of 3').waitFor();
});
