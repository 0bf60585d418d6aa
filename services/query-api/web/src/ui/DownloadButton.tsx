import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { type Address, download } from "../api/client";
import { ActionButton } from "./controls";
import { Problem } from "./states";

export function DownloadButton({ address, fileName, children }: { address: Address; fileName?: string; children: ReactNode }) {
  const saving = useMutation({ networkMode: "always", mutationFn: () => download(address, fileName) });
  return (
    <div className="download">
      <Problem error={saving.error} />
      <ActionButton disabled={saving.isPending} onClick={() => saving.mutate()}>
        <Download /> {children}
      </ActionButton>
    </div>
  );
}
