import { useRoute } from "../../state/router";
import "./failures.css";
import { GroupList } from "./GroupList";
import { GroupView } from "./GroupView";

export default function FailuresPage() {
  const { id, owner } = useRoute().params;
  return (
    <div key={id} className="page">
      {id ? <GroupView id={id} owner={owner} /> : <GroupList />}
    </div>
  );
}
