// Quotation marks also set off terms, labels and the writer's own wording. This finds what is offered as another's words.

const QUOTED = /“([^“”]+)”|「([^「」]+)」|『([^『』]+)』|(?<![\w"])"([^"\n]+)"/g;
const ATTRIBUTION =
  /(?:\b(?:said|says|wrote|writes|reads|states?|stated|not(?:es|ed)|adds|added|told|calls? it|called it|put it|conclude[sd]?|complain\w+|comment\w*|review\w*|quot\w+|according to|customers?|users?)\b|(?<![来以接样么就])说|写[道明着]|(?<![名简俗])称|表示|反馈|规定|约定|评[论价]|提到|指出|强调|原[话文]|客户|用户|顾客)[^.。"“]{0,24}$/i;
const OWN_WORDING =
  /(?:\b(?:subject|headline|titled?|called|named|draft|template|suggest\w*|recommend\w*|try|ask|(?:you|I|we) (?:can|could|might)|(?:could|just) say|write to|reply|themes?|takeaway|in short|something like|search\w*(?: \w+){0,3}|query)\b|[—:,] say\b|主题|标题|名为|草稿|模板|建议|搜索|概括|总结|所谓|话术|文案|回复我?|可以|就说|呈现)[^.。"“]{0,32}$/i;
const CALLOUT = /^\W*(?:note|tip|warning|important|caution|提示|注意?|说明|备注)\s*[:：\]]/i;

function isOwnWording(lead: string): boolean {
  return OWN_WORDING.test(lead) && !ATTRIBUTION.test(lead);
}

/** In words. Seven Chinese characters say about as much as four. */
function lengthOf(quotation: string): number {
  const han = quotation.match(/[\u3040-\u9fff\uac00-\ud7af]/g)?.length ?? 0;
  return Math.max((han * 4) / 7, quotation.match(/[\p{L}\p{N}'’]+/gu)?.length ?? 0);
}

/** `lead` is the end of the block before, which may introduce a block quote. */
export function quotationsOf(text: string, wholeIsQuoted: boolean, lead: string): string[] {
  const marked = [...text.matchAll(QUOTED)];
  if (marked.length === 0 && wholeIsQuoted) {
    const label = /^[^:：]{0,12}[:：]/.exec(text)?.[0] ?? '';
    const words = text.replace(/\s(?:—|–|--)[^—–]{0,60}$|——.{0,40}$/, '');
    return isOwnWording(lead) || isOwnWording(label) || CALLOUT.test(text) || lengthOf(words) < 4 ? [] : [words];
  }
  return marked.flatMap((match) => {
    const words = match.slice(1).find(Boolean) ?? '';
    const before = match.index === 0 ? lead : text.slice(Math.max(0, match.index - 50), match.index);
    const isPresented = match.index === 0 || /[:：\n]\s*$/.test(before) || ATTRIBUTION.test(before);
    // Woven into a sentence and credited to nobody, anything short of a sentence is a term.
    return !isOwnWording(before) && lengthOf(words) >= (isPresented ? 4 : 7) ? [words] : [];
  });
}
