// Markdown is parsed to tokens and built as elements. No text is ever handed to the browser as HTML.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Citation } from '../../../src/core/run.js';

export interface MarkdownProps {
  text: string;
  citations?: Citation[];
  onCitation?(step: number): void;
  /** Shows an image that the run wrote. No other image is loaded, since its address could carry data away. */
  image?(href: string, alt: string): ComponentChildren;
}

const MAX_RENDERED_CHARACTERS = 500_000;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

function lex(text: string): Token[] | undefined {
  try {
    return text.length > MAX_RENDERED_CHARACTERS ? undefined : Lexer.lex(text);
  } catch {
    // Nested deeper than the stack allows.
    return undefined;
  }
}

/** Matches any claim, longest first, but not as a part of a longer number or word. */
function claimPattern(claims: string[]): RegExp {
  const escaped = claims.sort((a, b) => b.length - a.length).map((claim) => claim.replace(/[$(-+.?[-^{-}]/g, '\\$&'));
  return new RegExp(`(?<!\\w|\\d[.,])(${escaped.join('|')})(?![.,]?\\d)`);
}

function renderer({ citations = [], onCitation, image }: MarkdownProps): (tokens: Token[]) => ComponentChildren {
  const cited = new Map(citations.filter(({ claim }) => claim).map((citation) => [citation.claim, citation]));
  const pattern = cited.size > 0 ? claimPattern([...cited.keys()]) : undefined;

  const linked = (text: string): ComponentChildren =>
    (pattern ? text.split(pattern) : [text]).map((part, index) => {
      const citation = index % 2 ? cited.get(part) : undefined;
      if (!citation) return part;
      const title = citation.step === 0 ? 'From the task' : `From ${citation.source}, step ${citation.step}`;
      return (
        <button key={index} type="button" class="citation" title={title} onClick={() => onCitation?.(citation.step)}>
          {part}
        </button>
      );
    });

  const row = (cells: Tokens.TableCell[]): VNode =>
    h(
      'tr',
      null,
      cells.map((cell) => h(cell.header ? 'th' : 'td', { class: cell.align ?? undefined }, all(cell.tokens))),
    );

  const all = (tokens: Token[]): ComponentChildren => tokens.map((token) => one(token as MarkedToken));

  function one(token: MarkedToken): ComponentChildren {
    switch (token.type) {
      case 'heading':
        return h(`h${Math.min(token.depth + 2, 6)}`, null, all(token.tokens));
      case 'paragraph':
        return <p>{all(token.tokens)}</p>;
      case 'blockquote':
      case 'strong':
      case 'em':
      case 'del':
        return h(token.type, null, all(token.tokens));
      case 'br':
      case 'hr':
        return h(token.type, null);
      case 'code':
        return <pre>{linked(token.text)}</pre>;
      case 'codespan':
        return <code>{linked(token.text)}</code>;
      case 'list':
        return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
      case 'list_item':
        return <li>{all(token.tokens)}</li>;
      case 'checkbox':
        return token.checked ? '☑ ' : '☐ ';
      case 'table':
        return (
          <div class="scroll">
            <table>
              <thead>{row(token.header)}</thead>
              <tbody>{token.rows.map(row)}</tbody>
            </table>
          </div>
        );
      case 'link':
        if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return all(token.tokens);
        return (
          <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
            {all(token.tokens)}
          </a>
        );
      case 'image':
        return image?.(token.href, token.text) ?? <span class="muted">[image: {token.text || token.href}]</span>;
      case 'text':
        if (token.tokens) return all(token.tokens);
        return linked(token.text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (_all, name) => ENTITIES[name] ?? ''));
      case 'escape':
        return token.text;
      case 'space':
      case 'def':
        return null;
      default:
        return /^<br\s*\/?>$/i.test(token.raw) ? <br /> : token.raw;
    }
  }

  return all;
}

export function Markdown(props: MarkdownProps): VNode {
  const tokens = useMemo(() => lex(props.text), [props.text]);
  return <div class="prose">{tokens ? renderer(props)(tokens) : <pre>{props.text}</pre>}</div>;
}
