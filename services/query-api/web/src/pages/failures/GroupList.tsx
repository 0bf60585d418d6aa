import { CircleAlert, CircleCheck, Repeat, ShieldBan, X } from "lucide-react";
import { formatCount } from "../../model/format";
import { useChoice } from "../../state/filters";
import { go, linkWith, useRoute } from "../../state/router";
import { Covered } from "../../ui/Covered";
import { Tabs, useTab } from "../../ui/controls";
import { FilterBar, NoMatch } from "../../ui/FilterBar";
import { Answer, Behind, Empty } from "../../ui/states";
import { GroupRow } from "./GroupRow";
import { type FailureList, keyOf, useFailures } from "./groups";

const kinds = [
  {
    name: "error",
    title: "Errors",
    icon: CircleAlert,
    what: "Errors of one step are grouped here, however their details differ.",
  },
  { name: "loop", title: "Loops", icon: Repeat, what: "A loop is three or more calls to one tool with the same arguments." },
  { name: "block", title: "Policy blocks", icon: ShieldBan, what: "What a policy or a guardrail stops is grouped here." },
] as const;

const states = [
  { name: "open", title: "Open" },
  { name: "returned", title: "Came back" },
  { name: "resolved", title: "Resolved" },
  { name: "ignored", title: "Ignored" },
] as const;

const orders = [
  { name: "count", title: "Most often" },
  { name: "users", title: "Most users" },
  { name: "last_seen", title: "Last seen" },
  { name: "first_seen", title: "Newest" },
] as const;

export function GroupList() {
  const [kind, state, order] = [useTab("kind", kinds), useTab("state", states), useTab("sort", orders)];
  const { began_in } = useRoute().params;
  const choice = useChoice();
  const { query, more } = useFailures({ kind: kind.name, state: state.name, sort: order.name, began_in });
  const counted = ({ name, title }: (typeof states)[number]) => ({
    name,
    title: query.data ? `${title} ${formatCount(query.data.states[name])}` : title,
  });
  return (
    <>
      <FilterBar title="Failures" />
      <Tabs name="kind" label="Kinds of failure" tabs={kinds} />
      <div className="failure-tools">
        <Tabs name="state" label="States" tabs={[counted(states[0]), ...states.slice(1).map(counted)]} className="segments" />
        {began_in && (
          <a className="chip" href={linkWith({ began_in: "" })} title="Remove this filter">
            Began in <strong className="cut">{began_in}</strong> <X />
          </a>
        )}
        <select aria-label="Order" value={order.name} onChange={(e) => go(linkWith({ sort: e.target.value }))}>
          {orders.map(({ name, title }) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </div>
      <Answer to={query}>
        {(list) => (
          <>
            <Covered covered={list.rows[0]?.covered} asked={choice} />
            {list.rows.length === 0 ? (
              <None list={list} />
            ) : (
              <ul className="card failure-list" aria-label="Groups">
                {list.rows.map((group) => (
                  <GroupRow key={keyOf(group)} group={group} />
                ))}
              </ul>
            )}
            {list.next_cursor && (
              <button type="button" className="button" onClick={more}>
                Show more
              </button>
            )}
            {!list.up_to_date && <Behind />}
          </>
        )}
      </Answer>
    </>
  );
}

function None({ list }: { list: FailureList }) {
  const [kind, state] = [useTab("kind", kinds), useTab("state", states)];
  const { narrowed } = useChoice();
  const { began_in } = useRoute().params;
  const what = kind.title.toLowerCase();
  if (list.states.all > 0) {
    return <Empty icon={CircleCheck} title={state.name === "returned" ? "None has come back" : `None is ${state.name}`} />;
  }
  if (narrowed || began_in) return <NoMatch what={what} own={["began_in"]} />;
  return (
    <Empty icon={CircleCheck} title={`No ${what} yet`}>
      <p>{kind.what}</p>
    </Empty>
  );
}
