// A sample mailer, called as sendmail is: `sendmail -i ADDRESS < message`. It delivers to mailbox/ beside this file.
import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';

const address = process.argv.at(-1);
const mailbox = new URL('mailbox/', import.meta.url);
await mkdir(mailbox, { recursive: true });
await writeFile(
  new URL(`${Date.now()}-${randomUUID()}.eml`, mailbox),
  `Delivered-To: ${address}\n${await text(process.stdin)}`,
);
console.log(`Delivered to the sample mailbox of ${address}.`);
