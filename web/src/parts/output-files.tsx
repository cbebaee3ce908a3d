// What a run wrote is never opened as a page of this origin: text is shown as text, an image through a data address
// in an <img>, where no script runs, and a download as plain bytes.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Citation } from '../../../src/core/run.js';
import { messageOf } from '../../../src/core/text.js';
import { path, send } from '../api.js';
import { useAction } from '../hooks.js';
import { Problem } from './basics.js';
import { Markdown } from './markdown.js';

interface OutputFile {
  runId: string;
  name: string;
}

const IMAGE = /\.(svg|png|jpe?g|gif|webp)$/i;
const REPORT = /\.(md|markdown)$/i;
const TEXT = /\.(txt|csv|tsv|jsonl?|log|ya?ml|html?|xml)$/i;
const MAX_SHOWN_BYTES = 5 * 1024 * 1024;
const MAX_OPEN_FILES = 4;

function fetchFile({ runId, name }: OutputFile): Promise<Response> {
  return send(path`/runs/${runId}/files/${name}`);
}

function dataAddress(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.readAsDataURL(blob);
  });
}

async function readForShow(file: OutputFile): Promise<string> {
  const response = await fetchFile(file);
  if (Number(response.headers.get('content-length')) > MAX_SHOWN_BYTES) {
    void response.body?.cancel();
    throw new Error('This file is too large to show. Download it.');
  }
  return IMAGE.test(file.name) ? dataAddress(await response.blob()) : response.text();
}

function useContent({ runId, name }: OutputFile): { content?: string; error?: string } {
  const [state, setState] = useState({});
  useEffect(() => {
    readForShow({ runId, name }).then(
      (content) => setState({ content }),
      (error) => setState({ error: messageOf(error) }),
    );
  }, [runId, name]);
  return state;
}

function Picture({ alt, ...file }: OutputFile & { alt: string }): VNode {
  const { content, error } = useContent(file);
  return content ? <img class="picture" src={content} alt={alt} /> : <span class="muted">{error ?? alt}</span>;
}

/** Shows the images that text in the file `from` names, when they are among the run's own `files`. */
export function picturesOf(runId: string, files: string[], from = '') {
  return (href: string, alt: string): ComponentChildren => {
    // Tools tell the model a file's path from the project folder, so it may write that or a relative one.
    const wanted = /^output\/[^/]+\/(.+)/.exec(href)?.[1] ?? from.replace(/[^/]*$/, '') + href.replace(/^\.\//, '');
    const name = files.find((file) => IMAGE.test(file) && [file, encodeURI(file)].some((as) => as === wanted));
    return name ? <Picture key={name} runId={runId} name={name} alt={alt || name} /> : undefined;
  };
}

interface Shared {
  runId: string;
  files: string[];
  citations: Citation[];
  onCitation(step: number): void;
}

function Content({ name, runId, files, citations, onCitation }: Shared & OutputFile): VNode {
  const { content, error } = useContent({ runId, name });
  if (content === undefined) return error ? <Problem message={error} /> : <p class="muted">Loading…</p>;
  if (IMAGE.test(name)) return <img class="picture" src={content} alt={name} />;
  if (!REPORT.test(name)) return <pre>{content}</pre>;
  const own = citations.filter(({ where }) => where === name);
  return <Markdown text={content} citations={own} onCitation={onCitation} image={picturesOf(runId, files, name)} />;
}

async function download(file: OutputFile): Promise<void> {
  const bytes = new Blob([await (await fetchFile(file)).blob()], { type: 'application/octet-stream' });
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(bytes),
    download: file.name.split('/').at(-1),
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

function FileCard({ opened, version, ...props }: Shared & OutputFile & { opened: boolean; version: number }): VNode {
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? opened;
  const action = useAction();
  return (
    <section class="card file" aria-label={props.name}>
      <header>
        <h2 class="mono">{props.name}</h2>
        {[IMAGE, REPORT, TEXT].some((kind) => kind.test(props.name)) && (
          <button type="button" class="small" aria-expanded={open} onClick={() => setOpen(!open)}>
            {open ? 'Hide' : 'Show'}
          </button>
        )}
        <button type="button" class="small" onClick={() => action.run(() => download(props))}>
          Download
        </button>
      </header>
      <Problem message={action.error} />
      {open && <Content key={version} {...props} />}
    </section>
  );
}

/** Reports come first and open, or charts where there is no report. A new `version` loads them again. */
export function OutputFiles(props: Shared & { version: number }): VNode {
  const reports = props.files.filter((name) => REPORT.test(name));
  const opened = (reports.length > 0 ? reports : props.files.filter((name) => IMAGE.test(name))).slice(
    0,
    MAX_OPEN_FILES,
  );
  return (
    <>
      {[...new Set([...opened, ...props.files])].map((name) => (
        <FileCard key={name} name={name} opened={opened.includes(name)} {...props} />
      ))}
    </>
  );
}
