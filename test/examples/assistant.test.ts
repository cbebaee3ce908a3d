import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import type { Cleanup } from '../support/harness.js';
import { lastResult, useExample } from './support.js';

const open = useExample('assistant');

/** Answers in Open-Meteo's shapes, on loopback. */
async function serveWeather({ onTestFinished }: Cleanup) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://localhost');
    const results = [{ name: searchParams.get('name'), country: 'Norway', latitude: 59.91, longitude: 10.75 }];
    const daily = {
      time: ['2035-03-05'],
      temperature_2m_min: [-1.2],
      temperature_2m_max: [6.1],
      precipitation_probability_max: [null],
    };
    const forecast = searchParams.get('latitude') === '59.91' ? { current: { temperature_2m: 4.5 }, daily } : {};
    response.end(JSON.stringify(pathname === '/search' ? { results } : forecast));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  vi.stubEnv('GEOCODING_URL', `${url}/search`).stubEnv('FORECAST_URL', `${url}/forecast`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
}

it('answers weather and arithmetic in one question, and keeps a preference for that user', async (context) => {
  await serveWeather(context);
  const { run, model } = await open(context, {
    script: [
      {
        calls: [
          { name: 'get_weather', arguments: { city: 'Oslo' } },
          { name: 'calculate', arguments: { expression: '1284 * 37' } },
          { name: 'remember', arguments: { kind: 'preference', text: 'Meetings in the afternoon' } },
        ],
      },
      (request) =>
        answer(`${lastResult(request, 'get_weather').celsiusNow} °C, and ${lastResult(request, 'calculate').result}.`),
      answer('Hello.'),
      answer('Hello.'),
    ],
  });
  const task = 'How warm is Oslo, and what is 1284 * 37? I like meetings in the afternoon.';
  expect(await run({ user: 'one', task })).toMatchObject({ answer: '4.5 °C, and 47508.', verified: true });
  await run({ user: 'one', task: 'Hello.' });
  await run({ user: 'another', task: 'Hello.' });
  expect(JSON.stringify(model.requests[2]!.body)).toContain('Meetings in the afternoon');
  expect(JSON.stringify(model.requests[3]!.body)).not.toContain('Meetings in the afternoon');
});

it('arranges a meeting, mails it after approval, and sleeps on a timer for the reminder', async (context) => {
  const invitation = (request: ScriptedRequest) => {
    const [{ date, from }] = lastResult(request, 'find_free_slots').free;
    return `Design review on ${date} at ${from}.`;
  };
  const minutes = ['Attendees', 'Agenda', 'Decisions', 'Actions'].map((name) => `## ${name}\n-\n`).join('');
  const { start, pending, settle, statusWhen, client, root, read, outputs } = await open(context, {
    script(request) {
      if (request.step === 1) {
        const slots = { name: 'find_free_slots', arguments: { date: '2035-03-05', minutes: 60 } };
        return { calls: [slots, { name: 'search_files', arguments: { query: 'Kim', paths: ['data/contacts.csv'] } }] };
      }
      const to = lastResult(request, 'search_files').matches[0].text.split(',')[1];
      const calls = [
        { name: 'write_file', arguments: { path: 'invitation.md', content: invitation(request) } },
        { name: 'write_file', arguments: { path: 'minutes.md', content: minutes } },
        { name: 'send_mail', arguments: { to, subject: 'Design review', body: invitation(request) } },
      ];
      const wait = call('wait', { duration: /Remind me in (\w+)/.exec(request.task)![1] });
      return [{ calls }, wait, call('remind_me', { text: 'Follow it up.' })][request.step - 2] ?? answer('Done.');
    },
  });
  const mailbox = 'sample/mailbox';
  const mails = () => readdirSync(join(root, mailbox)).map((name) => read(`${mailbox}/${name}`));

  const id = await start({ task: 'Invite Kim to a design review. Remind me in 30d.' });
  await pending(id);
  expect(existsSync(join(root, mailbox))).toBe(false);
  await settle(id, { action: 'approve' });
  const { detail } = await statusWhen(id, (status) => status.detail?.startsWith('Waiting until'));
  expect((Date.parse(detail!.split(' ').at(-1)!) - Date.now()) / 86_400_000).toBeCloseTo(30, 1);
  expect(mails()).toEqual([expect.stringMatching(/^Delivered-To: kim@example.com\n[\s\S]*2035-03-05 at 14:30/)]);
  expect(outputs('minutes.md')).toEqual([minutes]);
  await client.cancel(id);

  const soon = await start({ task: 'Invite Kim to a design review. Remind me in 50ms.' });
  await settle(soon, { action: 'reject' });
  expect(await client.result(soon)).toMatchObject({ verified: true });
  expect(mails().slice(1)).toEqual([expect.stringMatching(/^Delivered-To: me@example.com\n[\s\S]*Follow it up/)]);
});

it('reads zones, repeats and exceptions in a calendar, and refuses what it cannot expand', async (context) => {
  const berlin = (name: string, time: string) => `${name};TZID=Europe/Berlin:${time}`;
  const morning = (day: string, ...more: string[]) => [berlin('DTSTART', `${day}T090000`), 'DURATION:PT1H', ...more];
  // Each is asked about Monday 26 March 2035, the day after the clocks change.
  const cases: [events: string[][], free: string][] = [
    [[['DTSTART:20350326T070000Z', 'DTEND:20350326T083000Z']], '10:30-17:00'],
    [[['DTSTART;TZID="America/New_York":20350326T090000', 'DURATION:PT2H']], '09:00-15:00'],
    [[['DTSTART;VALUE=DATE:20350326']], ''],
    [[['DTSTART;VALUE=DATE:20350323', 'DTEND;VALUE=DATE:20350326']], '09:00-17:00'],
    [[morning('20350312', 'RRULE:FREQ=WEEKLY;INTER', ' VAL=2')], '10:00-17:00'],
    [[morning('20350319', 'RRULE:FREQ=WEEKLY;INTERVAL=2')], '09:00-17:00'],
    [[morning('20350312', 'RRULE:FREQ=WEEKLY;COUNT=2')], '09:00-17:00'],
    [[morning('20350312', 'RRULE:FREQ=DAILY;UNTIL=20350326T070000Z')], '10:00-17:00'],
    [[morning('20350129', 'RRULE:FREQ=MONTHLY;BYDAY=-1MO')], '10:00-17:00'],
    [[morning('20300326', 'RRULE:FREQ=YEARLY')], '10:00-17:00'],
    [[morning('20350312', 'RRULE:FREQ=DAILY', berlin('EXDATE', '20350325T090000,20350326T090000'))], '09:00-17:00'],
    [[morning('20350326', 'STATUS:CANCELLED'), morning('20350326', 'TRANSP:TRANSPARENT')], '09:00-17:00'],
    [
      [
        morning('20350312', 'UID:1', 'RRULE:FREQ=WEEKLY'),
        ['UID:1', berlin('RECURRENCE-ID', '20350326T090000'), berlin('DTSTART', '20350326T140000'), 'DURATION:PT1H'],
      ],
      '09:00-14:00 15:00-17:00',
    ],
    [[morning('20350312', 'SUMMARY:Odd', 'RRULE:FREQ=MONTHLY;BYSETPOS=1')], 'The event "Odd" cannot be read'],
  ];
  const { project, root } = await open(context, { script: [] });
  for (const [events, free] of cases) {
    const lines = events.flatMap((event) => ['BEGIN:VEVENT', ...event, 'END:VEVENT']);
    writeFileSync(join(root, 'data/calendar.ics'), ['BEGIN:VCALENDAR', ...lines, 'END:VCALENDAR'].join('\r\n'));
    const reply: any = await project.callTool(
      'find_free_slots',
      { date: '2035-03-26', days: 1 },
      { agent: 'assistant' },
    );
    const found = reply.result?.free.map(({ from, to }: any) => `${from}-${to}`).join(' ');
    expect(found ?? reply.error.split(',')[0], lines.join(' ')).toBe(free);
  }
});
