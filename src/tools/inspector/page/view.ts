import type { Api } from "./call.js";

/** One tab of the page, or a page below one. A file in `views/` exports it as `view`, and `views.ts` lists the file. */
export interface View {
  /** It is at `#<name>?<parameters>`. */
  name: string;
  /** The title of its tab. Views with the same title share the tab, which leads to the first of them. */
  title: string;
  /** The view exists only if the server has this route. */
  route: keyof Api;
  /** Between one update and the next; by default 2000. */
  gapMs?: number;
  /** Fills the empty `page`, each time that the reader comes here. The returned function brings it up to date. */
  open(page: HTMLElement, parameters: URLSearchParams): () => Promise<void>;
  /** The reader goes to another view. */
  close?(): void;
}
