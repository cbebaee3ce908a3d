import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineTool, z } from 'errand';

export default defineTool({
  name: 'add_todo',
  description: 'Add one item to the to-do list in data/todo.md.',
  input: z.object({ item: z.string().min(1).max(200) }),
  // A write waits for a person's approval, and never runs twice by itself.
  effect: 'write',
  async run({ item }, { root }) {
    await appendFile(join(root, 'data', 'todo.md'), `- [ ] ${item.replace(/\s+/g, ' ')}\n`);
    return { added: item };
  },
});
