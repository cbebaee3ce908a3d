const EXTENSIONS =
  'md|markdown|txt|csv|tsv|jsonl?|ya?ml|xml|html?|pdf|docx?|xlsx?|pptx?|svg|png|jpe?g|gif|mp[34]|mov|webm|zip|ics|eml|log|sql|[mc]?[jt]sx?|py|sh|toml';

export const FILE_EXTENSION = new RegExp(`\\.(?:${EXTENSIONS})$`, 'i');

const FILE = new RegExp(
  `(?<![\\p{L}\\p{N}_./\\\\-])[\\p{L}\\p{N}_./\\\\-]{1,200}?\\.(?:${EXTENSIONS})(?![\\w-]|\\.\\w)`,
  'giu',
);
const WROTE =
  /\b(?:wrote|written|saved|created|generated|exported|stored|produced|updated|attached|prepared|put)\b|保存|写入|写到|写好|写在|生成|导出|创建|输出|存入|存到|更新/i;
/** Pointing at a file claims it only when it is the kind that a run delivers: "see package.json" does not. */
const POINTS =
  /\b(?:ready|(?:is|are|it's|available|found|find \w+(?: \w+){0,3}) (?:now )?(?:in|at)|see)\b|\b(?:report|output|file|chart)s?:|详见|请查看|报告见/i;
const DELIVERABLE = /(?<!readme|changelog|contributing)\.(?:md|csv|pdf|docx|xlsx|svg|png|html)$/i;
const NOT_DONE =
  /\b(?:not|no|never|cannot|unable|failed|rejected|denied|missing|will|would|could|should|shall|if|once|want|(?:I|to|you) can (?!find|see|open|read|view))\b|n['’]t\b|未|没有|没能|无法|不能|不存在|失败|拒绝|将会|如果|如需|是否/i;
const AS_SOURCE = /(?:\b(?:from|of|on|using|read|for)\b(?: the)?(?: \w+)?|根据|基于|读取了?|来自|从)[\s`*"“「]*$/i;
/** Chinese has no spaces, so the words before a name come with it. */
const LEAD_IN =
  /^.*(?:保存[到至为在]?|写[入到在好]了?|生成了?|导出[到至为]?|创建了?|输出[到至为]?|存[入到]|更新了?|详见|查看|报告见|根据|基于|读取了?|来自|[到至和及])(?:文件)?(?=[^.])/;

/** The files that an answer says were written. */
export function claimedFiles(answer: string): string[] {
  const names = new Set<string>();
  const prose = answer.replace(/```[\s\S]*?```|https?:\/\/\S+/g, ' ');
  let introduced = false;
  for (const line of prose.split('\n').filter((each) => each.trim())) {
    const isItem = /^\s*(?:[-*+]|\d+[.)])\s/.test(line);
    for (const clause of line.split(/[.!;]\s|[。！；，]|,? but |,? (?:and|so) (?=I |we |the )/)) {
      const wrote = isItem && introduced ? 0 : clause.search(WROTE);
      const verb = wrote >= 0 ? wrote : clause.search(POINTS);
      if (verb < 0 || /[?？]\s*$/.test(clause)) continue;
      const denial = clause.search(NOT_DONE);
      for (const match of clause.matchAll(FILE)) {
        const name = match[0].replace(LEAD_IN, '');
        const start = match.index + match[0].length - name.length;
        // A denial after both the verb and the name is about something else: "saved a.md with no errors".
        if (denial >= 0 && (denial < Math.max(verb, start) || /失败|拒绝|failed|rejected|denied/.test(clause)))
          continue;
        if (wrote < 0 && !DELIVERABLE.test(name)) continue;
        const isLibrary = /^[A-Z]\w+\.js$/.test(name);
        if (!isLibrary && !AS_SOURCE.test(clause.slice(Math.max(0, start - 40), start))) names.add(name);
      }
    }
    if (!isItem) introduced = /[:：]\W*$/.test(line) && WROTE.test(line) && !NOT_DONE.test(line);
  }
  return [...names];
}

export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

/** Prose does not show where a name with spaces or Chinese characters starts, so either may end the other. */
export function namesFile(claimed: string, path: string): boolean {
  const [short = '', long = ''] = [baseName(claimed), baseName(path)].sort((a, b) => a.length - b.length);
  return long.endsWith(short) && !/[\w.-]/.test(long.at(-short.length - 1) ?? '');
}
