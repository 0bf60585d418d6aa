import { type Address, readJson } from "./client";
import { anyEvent, useLive } from "./queries";

interface Paging<Page, Row> {
  rowsOf: (page: Page) => Row[];
  keyOf: (row: Row) => string;
  /** Holds how many pages are read, which `more` raises. */
  wanted: { value?: number };
  restMs: number;
  /** How soon to read again even without news. */
  pollMs?: number;
}

/**
 * Follows the first pages of a list that is summed up anew at each read. It gives the last of them, with the rows of all.
 * A row whose figures changed between two pages can be in both, and is given once.
 */
export function usePagedRead<Page extends { next_cursor: string | null }, Row>(
  { path, params }: Address,
  { rowsOf, keyOf, wanted, restMs, pollMs }: Paging<Page, Row>,
) {
  const readPages = async (signal: AbortSignal) => {
    const rows = new Map<string, Row>();
    let cursor: string | undefined;
    for (let count = 1; ; count++) {
      const page = await readJson<Page>({ path, params: { ...params, cursor } }, signal);
      for (const row of rowsOf(page)) rows.set(keyOf(row), row);
      if (!page.next_cursor || count >= (wanted.value ?? 1)) return { ...page, rows: [...rows.values()] };
      cursor = page.next_cursor;
    }
  };
  const query = useLive(["pages", path, params], readPages, anyEvent, restMs, () => pollMs ?? false);
  const more = () => {
    wanted.value = (wanted.value ?? 1) + 1;
    void query.refetch();
  };
  return { query, more };
}
