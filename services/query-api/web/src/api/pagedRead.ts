import { type Address, readJson } from "./client";
import { anyEvent, useLive } from "./queries";

/**
 * Follows the first pages of a list that is summed up anew at each read. `wanted` holds their number, which `more` raises.
 */
export function usePagedRead<T>(address: Address, member: string, wanted: { value?: number }, restMs: number) {
  const query = useLive(
    ["pages", address],
    async (signal) => {
      const rows: T[] = [];
      let cursor: string | undefined;
      for (let n = 0; n < (wanted.value ?? 1) && cursor !== ""; n++) {
        type Page = Record<string, T[]> & { next_cursor: string | null };
        const page = await readJson<Page>({ ...address, params: { ...address.params, cursor } }, signal);
        rows.push(...(page[member] ?? []));
        cursor = page.next_cursor ?? "";
      }
      return { rows, hasMore: cursor !== "" };
    },
    anyEvent,
    restMs,
  );
  const more = () => {
    wanted.value = (wanted.value ?? 1) + 1;
    void query.refetch();
  };
  return { query, more };
}
