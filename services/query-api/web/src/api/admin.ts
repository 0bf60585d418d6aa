import { useMutation, useQuery } from "@tanstack/react-query";
import { useCell } from "../model/cell";
import { request } from "./client";
import { adminToken } from "./credentials";
import { rereadViews } from "./queries";

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  return (await request({ path: `admin/${path}` }, adminToken.get(), init)).json();
}

/** Without a token it still asks, to learn whether the server has one. */
export function useAdminRead<T>(path: string) {
  return useQuery({ queryKey: ["admin", useCell(adminToken), path], queryFn: () => call<T>(path), retry: false, gcTime: 0 });
}

/** Makes a change under /admin, and then reads all that is on show again. */
export function useAdminChange<T>(method: "POST" | "PUT" | "DELETE") {
  return useMutation({
    networkMode: "always",
    mutationFn: ({ path, body }: { path: string; body?: object }) => call<T>(path, { method, body: JSON.stringify(body) }),
    onSettled: rereadViews,
  });
}
