/** The server's token. It is kept for this tab, and never in a link. */
import { el } from "./dom";
import type { Sheet } from "./sheet";

const STORED = "weir token";

/** A URL does not tell which of its characters are escapes, so each reading is tried in turn. */
let guesses: string[] = [];

function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined; // The browser may be set to keep nothing.
  }
}

function setGuesses(tokens: string[]): void {
  // No token has other characters, and fetch would refuse some.
  guesses = [...new Set(tokens)].filter((one) => /^[!-~]+$/.test(one));
  withStorage((storage) => storage.setItem(STORED, guesses[0] ?? ""));
}

export function token(): string | undefined {
  return guesses.at(0) ?? (withStorage((storage) => storage.getItem(STORED)) || undefined);
}

/** False if there is no other to try. */
export function dropToken(refused: string | undefined): boolean {
  setGuesses(guesses.filter((one) => one !== refused));
  return guesses.length > 0;
}

function unescaped(text: string, escapes: RegExp): string {
  return text.replace(escapes, (escape) => String.fromCharCode(parseInt(escape.slice(1), 16)));
}

/** Moves what follows "token=" out of the address bar. */
export function takeTokenFromUrl(): void {
  const [, before, typed] = /^(.*?)[?#&]token=(.*)$/.exec(location.href) ?? [];
  if (typed === undefined) return;
  const readings = [typed, typed.split(/[&#]/)[0]].flatMap((text) => [
    unescaped(text, /%(22|27|3C|3E|60)/g),
    unescaped(text, /%[\da-f]{2}/gi),
    text,
  ]);
  setGuesses(readings);
  history.replaceState(null, "", before);
}

export function tokenSheet(wasRefused: boolean, retry: () => void): Sheet {
  const draw = (): HTMLElement[] => {
    const field = el("input", { type: "password", "data-key": "token", autocomplete: "off" });
    const form = el(
      "form",
      { class: "fields" },
      el("label", { class: "wide" }, "Token", field),
      el("button", { class: "action" }, "Open"),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      setGuesses([field.value.trim()]);
      retry();
    });
    return [form];
  };
  return {
    title: "Token",
    facts: [],
    headline: wasRefused ? "The server refuses that token." : "This server asks for its token.",
    lead: draw,
    views: [],
  };
}
