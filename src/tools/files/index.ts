import type { ToolDefinition } from '../definition.js';
import { countKeywordsTool } from './count-keywords.js';
import { editFileTool } from './edit-file.js';
import { listFilesTool } from './list-files.js';
import { readFileTool } from './read-file.js';
import { searchFilesTool } from './search-files.js';
import { writeFileTool } from './write-file.js';

export const fileTools: ToolDefinition[] = [
  listFilesTool,
  readFileTool,
  searchFilesTool,
  countKeywordsTool,
  writeFileTool,
  editFileTool,
];
