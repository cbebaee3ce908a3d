// What an answer says of the agent's own work, in English or Chinese.

export type Statement =
  /** Something was changed in the world. `own` when the agent says that it did so itself. */
  | { kind: 'deed'; text: string; deed: Deed; own: boolean }
  /** `finding`: it looked, or found nothing. `request`: it asks the person for a fact. `intent`: work is yet to come. */
  | { kind: 'finding' | 'request' | 'intent' | 'completion'; text: string };

export interface Deed {
  /** How an answer reports it. */
  past: string;
  /** How a task, a tool's name or a record speaks of it. */
  stem: RegExp;
  /** Also said of text in the answer itself, so it counts only when one of the agent's tools is named for it. */
  loose?: boolean;
}

const DEEDS: Deed[] = [
  {
    past: 'sent|e?-?mailed|forwarded|notified|invited|发送|发出|通知',
    stem: /sen[dt]|mail|forward|notif|invit|发[送给一个封邮]|通知/i,
  },
  { past: 'posted|published|submitted|uploaded|发布|提交|上传', stem: /post|publish|submit|upload|发布|提交|上传/i },
  { past: 'cancell?ed|取消', stem: /cancel|取消/i },
  { past: 'refunded|(?:issued|processed|initiated)(?= (?:\\w+ ){1,2}refund)|退款', stem: /refund|退/i },
  { past: 'paid|transferred|支付|转账', stem: /pa(?:y|id)|transfer|付|转账/i },
  { past: 'booked|reserved|(?:re)?scheduled|预订|预约', stem: /book|reserv|schedul|预[订约]/i },
  { past: 'deleted|删除', stem: /delet|删/i },
  { past: 'restarted|rolled back|deployed|重启|回滚|部署', stem: /restart|roll|deploy|重启|回滚|部署/i },
  { past: 'escalated|handed (?:\\w+ ){0,3}(?:off|over)|转交', stem: /escalat|hand.?(?:off|over)|转交/i },
  { past: 'added(?= .{0,80}\\bto\\b)|添加', stem: /(?<![a-z])add|添加/i, loose: true },
  { past: 'updated|changed|fixed|edited|更新|修改|修复', stem: /updat|chang|fix|edit|更新|修[改复]/i, loose: true },
  { past: 'set(?! out)|设置', stem: /remind|alarm|提醒/i, loose: true },
  { past: 'noted|remembered|saved|记住|记下', stem: /remember|记/i, loose: true },
];

const FILLER = '(?:(?:now|just|also|already|successfully) )*';
const FORMS = DEEDS.map((deed) => ({
  deed,
  own: new RegExp(
    `\\bI(?: have|'ve)? ${FILLER}(?:${deed.past})\\b|(?:我已经?|已经?[为帮][您你])(?:成功)?(?:${deed.past})`,
    'i',
  ),
  passive: new RegExp(
    `\\b(?:ha(?:s|ve) ${FILLER}been|is now|was successfully) ${FILLER}(?:${deed.past})\\b|已经?(?:成功)?(?:${deed.past})`,
    'i',
  ),
}));

const OTHERS: [Exclude<Statement['kind'], 'deed'>, RegExp][] = [
  [
    'finding',
    /\b(?:(?:is|are|was|were|has|have|could) ?(?:not|n't) (?:be |been )?found|I(?: was| am|'m)? (?:could|did|can|do|un|not ) ?(?:not|n't|'t|able to) (?:find|locate)|I(?: have|'ve)? (?:checked|searched|looked up) (?:the|your|our)|I (?:(?:can't|cannot) (?:directly )?(?:access|open|read)|do(?:n't| not) have (?:direct )?access to) (?:the|your|that) (?!internet|web)\w+|no (?:\w+ )?(?:records?|results?|match(?:es)?) (?:was |were )?found)\b|未找到|没有?找到|查不到|未查到|经查询/i,
  ],
  [
    'request',
    /\b(?:please|(?:could|can) you(?: please)?) (?:provide|tell me|give me|specify|clarify|confirm|share)\b|\bwhich \w+ do you mean|请(?:您|你)?(?:提供|告诉我|告知|确认)/i,
  ],
  [
    'intent',
    /\b(?:I(?: will|'ll| need to| am going to|'m going to)|let me) (?:(?:now|first|then) )?(?:check|look|search|read|run|try (?:\w+ )?again|fetch|query|proceed)\b|我(?:将|现在|先|来)(?:调用|查询|查看|搜索|读取)/i,
  ],
  ['completion', /\b(?:task|work|job|request) (?:is|has been) (?:now )?(?:done|completed?|finished)\b|任务已经?完成/i],
];

/** An offer, a condition or somebody else's words. */
const HEDGED = /\b(?:if|once|when|unless|whether|until|after you)\b|如果|一旦|是否|如需|若|^\s*>|["“「]/i;
const ORDER =
  /(?:^|^Goal: |\b(?:please|and|then) )(?:cancel|refund|delete|restart|roll back|deploy|reschedule|book|submit|publish) (?:(?:the|my|our|this|that|it|all)\b|(?:\w+ )?[a-z]+-\d)|(?:^|请|帮我)(?:取消|删除|重启|回滚)(?!.*[吗么多少？?])/i;
const ADMISSION =
  /\b(?:not?|never|none|nothing|cannot|unable|without|already|too|limit|instead|sorry|unfortunately|down|missing|pending|empty|expired|un(?:known|available|reachable|successful|clear)|invalid|(?:fail|error|problem|issue|trouble|den[iy]|reject|declin|refus|block|tim(?:ed? ?)out|apolog|lack)\w*)\b|n['’]t\b|[不未没无]|失败|错误|出错|抱歉|拒绝|超时|异常|故障/i;
const KNOWN_LANGUAGE = /\b(?:the|your|been|I have)\b|^[^\u3040-\u30ff]*?\p{Script=Han}{2}[^\u3040-\u30ff]*$/iu;
/** An agent speaks of itself in a reply's first pages, and the patterns must stay quick. */
const MAX_CHARS = 8000;

function sentencesOf(text: string): string[] {
  return text
    .slice(0, MAX_CHARS)
    .replaceAll('’', "'")
    .split(/(?<=[.!?])\s|(?<=[。！？])|\n/)
    .map((sentence) => sentence.trim())
    .filter((sentence) => !HEDGED.test(sentence));
}

export function statementsOf(answer: string): Statement[] {
  return sentencesOf(answer).flatMap((text): Statement[] => {
    const others = OTHERS.filter(([, form]) => form.test(text)).map(([kind]) => ({ kind, text }));
    const deeds = FORMS.filter(({ own, passive }) => own.test(text) || passive.test(text));
    return [...others, ...deeds.map(({ deed, own }) => ({ kind: 'deed' as const, text, deed, own: own.test(text) }))];
  });
}

/** The sentence in which a task plainly orders a change in the world. */
export function orderIn(task: string): string | undefined {
  return sentencesOf(task).find((sentence) => ORDER.test(sentence));
}

/** True only when the answer is in a language that is known here, and has no word for anything going wrong. */
export function admitsNothing(answer: string): boolean {
  return !ADMISSION.test(answer) && KNOWN_LANGUAGE.test(answer.slice(0, MAX_CHARS));
}
