/** Something to paste, with a button that copies it. */
import { el } from "./dom";
import { printable } from "./format";

const THANKS_MS = 1500;

/** Browsers give the clipboard only to HTTPS and localhost; selecting works everywhere. */
async function copy(code: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(code.textContent);
    return true;
  } catch {
    getSelection()?.selectAllChildren(code);
    return document.execCommand("copy");
  }
}

/** An indentation that all lines share is the terminal's layout. */
export function drawSnippet(lines: string[]): HTMLElement {
  const indents = lines.filter((line) => line.trim()).map((line) => line.search(/[^ ]/));
  const shared = indents.reduce((least, indent) => Math.min(least, indent), Infinity);
  const code = el("code");
  code.textContent = lines.map((line) => printable(line.slice(shared))).join("\n");
  const click = (): void =>
    void copy(code).then((isCopied) => {
      button.textContent = isCopied ? "Copied" : "Selected";
      setTimeout(() => (button.textContent = "Copy"), THANKS_MS);
    });
  const button = el("button", { class: "link", click }, "Copy");
  return el("div", { class: "snippet" }, button, el("pre", {}, code));
}
