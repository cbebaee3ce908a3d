import { join } from 'node:path';
import { expect, test } from 'vitest';
import { itemsOfFile } from '../../src/activities/batch/items.js';
import { project } from './files/project.js';

test.each([
  ['a.csv', 'task,city\nVisit,Zürich\nLeave,São Paulo\n', 'was read as windows-1252'],
  ['a.jsonl', '{"task": "Grüße aus München"}\n', 'was read as windows-1252'],
  ['b.csv', 'task,n\nVisit,1\nLeave,2\nStay,3,late\n', 'more cells than the header'],
])('a batch says what is in doubt about %s', async (name, text, note) => {
  const { root } = project({ [name]: Buffer.from(text, 'latin1') });
  expect((await itemsOfFile(join(root, name), name)).notes.join()).toContain(note);
});
