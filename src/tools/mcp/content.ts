// From an MCP result to what the model reads.
import { createHash } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { canonicalJson, isRecord } from '../../core/json.js';
import { messageOf } from '../../core/text.js';
import type { Workspace } from '../definition.js';

/** Never throws: the call is done, whatever becomes of its pictures. */
export async function textOf({ content, structuredContent }: CallToolResult, files: Workspace): Promise<string> {
  const parts = await Promise.all(
    content.map((part) => {
      if (part.type === 'text') return part.text;
      if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
      if (part.type !== 'resource') return save(part.data, part.mimeType, files);
      const { resource } = part;
      return 'text' in resource ? resource.text : save(resource.blob, resource.mimeType, files);
    }),
  );
  const text = parts.join('\n');
  // Most servers give the same facts twice, as text and as structure. Some give only a caption as text.
  if (structuredContent === undefined || repeats(content, text, structuredContent)) return text;
  return [...parts, JSON.stringify(structuredContent)].join('\n');
}

function repeats(content: CallToolResult['content'], text: string, structured: unknown): boolean {
  const json = JSON.stringify(structured);
  const values = isRecord(structured) ? Object.values(structured) : [structured];
  const same = (value: unknown): boolean => value === text || canonicalJson(value) === canonicalJson(content);
  const bare = (source: string): string => source.replace(/\s/g, '');
  return (
    bare(text) === bare(json) || values.every((value) => same(value) || bare(JSON.stringify(value)) === bare(text))
  );
}

async function save(base64: string, mimeType: string | undefined, files: Workspace): Promise<string> {
  const bytes = Buffer.from(base64, 'base64');
  const extension =
    /^(?:image|audio|video)\/([a-z\d]+)|\/(pdf|zip)$/
      .exec(mimeType ?? '')
      ?.slice(1)
      .find(Boolean) ?? 'bin';
  const name = `${createHash('sha256').update(bytes).digest('hex').slice(0, 12)}.${extension}`;
  try {
    const path = join(await files.outputDir(), name);
    await writeFile(path, bytes);
    return `[${mimeType ?? 'A file'} saved as ${files.display(path)}]`;
  } catch (error) {
    return `[${mimeType ?? 'A file'} could not be saved: ${messageOf(error)}]`;
  }
}
