import { useAdminChange } from "../../api/admin";
import type { ApiKey } from "../../api/types";
import { CreateForm, type Entries, TenantField } from "../../ui/forms";

export function NewKey() {
  const create = useAdminChange<ApiKey>("POST");
  const send = ({ text }: Entries) =>
    create.mutate({ path: "keys", body: { tenantId: text("tenant"), label: text("label"), scopes: text("scopes").split(" ") } });
  return (
    <CreateForm noun="key" creation={create} onSend={send} secret={["key", create.data?.key]}>
      <label className="field">
        Label
        <input name="label" placeholder="What uses it" />
      </label>
      <TenantField />
      <label className="field">
        Scopes
        <select name="scopes">
          <option value="read write">Read and write</option>
          <option value="write">Write only</option>
          <option value="read">Read only</option>
        </select>
      </label>
    </CreateForm>
  );
}
