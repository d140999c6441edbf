/** All that the reader has chosen, kept in the URL's fragment: #source=KEY&view=plan&query=3 */

export type Route = Partial<Record<string, string>>;

/** These say what is shown. The others say how. */
const PLACE = ["source", "job", "application", "before", "before-source"];
/** Safari allows 100 changes of the URL in 30 s. */
const WRITE_DELAY_MS = 350;

const parse = (hash: string): Route => Object.fromEntries(new URLSearchParams(hash.slice(1)));

let current: Route = {};
let onChange = (): void => {};
let unwritten: number | undefined;

export const route = (): Route => current;

export function pick(keys: readonly string[], from = current): Route {
  return Object.fromEntries(keys.map((key) => [key, from[key]]));
}

export function queryOf(values: Route): string {
  const given = Object.entries(values).filter((entry): entry is [string, string] => !!entry[1]);
  return new URLSearchParams(given).toString();
}

export const linkTo = (place: Route): string => `#${queryOf(place)}`;

/** A link to another place in the present source. */
export function linkWithin(place: Route = {}): string {
  return linkTo({ ...pick(["source", "job"]), ...place });
}

/** In a notebook's frame, Back is the notebook's, and a bare fragment would be of its URL. */
function write(isStep: boolean): void {
  clearTimeout(unwritten);
  unwritten = undefined;
  const url = location.href.split("#")[0] + linkTo(current);
  try {
    history[isStep && window === top ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // A sandbox may forbid it; the page then works without links.
  }
}

function moveTo(next: Route): void {
  if (unwritten !== undefined) write(false);
  const isElsewhere = queryOf(pick(PLACE)) !== queryOf(pick(PLACE, next));
  const isStep = queryOf(next) !== queryOf(current);
  current = parse(linkTo(next));
  write(isStep);
  onChange();
  if (isElsewhere) scrollTo(0, 0);
}

/** A step that Back undoes. An undefined value removes its key. */
export function go(changes: Route): void {
  moveTo({ ...current, ...changes });
}

/** For what the caller has drawn already, such as a zoom: it changes the present step. */
export function remember(changes: Route): void {
  current = parse(linkTo({ ...current, ...changes }));
  unwritten ??= setTimeout(() => write(false), WRITE_DELAY_MS);
}

function followLink(event: MouseEvent): void {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  if (!href?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  moveTo(parse(href));
}

/** `prepare` may change the URL before it is read. */
export function watchRoute(changed: () => void, prepare?: () => void): void {
  const read = (): void => {
    clearTimeout(unwritten);
    unwritten = undefined;
    prepare?.();
    current = parse(location.hash);
    changed();
  };
  onChange = changed;
  addEventListener("hashchange", read);
  addEventListener("click", followLink);
  read();
}
