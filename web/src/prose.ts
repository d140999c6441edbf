/** What a command prints, as HTML. */
import type { Paragraph, Prose, TextTable } from "./data";
import { type Child, el, table } from "./dom";
import { type Context, firstOf } from "./sheet";
import { drawSnippet } from "./snippet";

const ROWS_AT_FIRST = 40;

export function paragraphsOf(prose: Prose = []): Paragraph[] {
  return prose.filter((piece) => "text" in piece);
}

function drawTable(context: Context, { alignment, cells }: TextTable): Child[] {
  const columns = alignment.length;
  const [headings, ...rows] = Array.from({ length: cells.length / columns }, (_, row) =>
    cells.slice(row * columns, (row + 1) * columns),
  );
  const [shown, more] = firstOf(context, headings.join(), rows, ROWS_AT_FIRST);
  return [table(alignment, headings, shown), more];
}

export function drawParagraph({ tone, label, text }: Paragraph): HTMLElement {
  if (label.trim() === "-") return el("p", { class: `${tone} item` }, text);
  return el("p", { class: tone }, label.trim() && `${label.trim()} `, text);
}

/** Lines to paste that follow each other make one snippet. */
export function drawProse(context: Context, prose: Prose = []): Child[] {
  const isLine = (piece?: Prose[number]): boolean =>
    Boolean(piece && "text" in piece && piece.verbatim);
  let lines: string[] = [];
  return prose.flatMap((piece, i) => {
    if (!("text" in piece)) return drawTable(context, piece);
    if (!piece.verbatim) return drawParagraph(piece);
    lines = isLine(prose[i - 1]) ? lines : [];
    lines.push(piece.text);
    return isLine(prose[i + 1]) ? [] : drawSnippet(lines);
  });
}
