import { Users } from "lucide-react";
import { caughtUp } from "../../api/client";
import { usePagedRead } from "../../api/pagedRead";
import { formatCount, formatShortCount } from "../../model/format";
import { runsLink, useChoice } from "../../state/filters";
import { usePlace } from "../../state/places";
import { useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Age, FailureCount } from "../../ui/badges";
import { FilterBar, NoMatch } from "../../ui/FilterBar";
import { ScoreChips } from "../../ui/ScoreChips";
import { SortedTable } from "../../ui/SortedTable";
import { Answer, Empty } from "../../ui/states";
import { Cost } from "../../ui/usage";
import { EraseUser, useMayErase } from "./EraseUser";
import type { User } from "./user";

const initialRange = "30d";
const restMs = 5000;

const keyOf = (user: User) => `${user.tenant_id}\0${user.user_id}`;

export default function UsersPage() {
  const { sort } = useRoute().params;
  const choice = useChoice(initialRange);
  const address = { path: "users", params: { ...caughtUp, ...choice.params, sort, limit: "100" } };
  const { query, more } = usePagedRead(address, {
    rowsOf: (page: { users: User[]; next_cursor: string | null }) => page.users,
    keyOf,
    wanted: usePlace("pages", JSON.stringify(address)),
    restMs,
  });
  return (
    <div className="page">
      <FilterBar title="Users" range={initialRange} />
      <Answer to={query}>
        {({ rows, next_cursor }) => {
          if (rows.length === 0) return choice.narrowed ? <NoMatch what="users" /> : <NoUsers />;
          return (
            <div className="card">
              <UserTable users={rows} />
              {next_cursor && (
                <button type="button" className="link" disabled={query.isFetching} onClick={more}>
                  Show more
                </button>
              )}
            </div>
          );
        }}
      </Answer>
    </div>
  );
}

function NoUsers() {
  return (
    <Empty icon={Users} title="No run of the last 30 days names its user">
      <p>
        Give a span the attribute <code>user.id</code>, or an event the label <code>user_id</code>.
      </p>
    </Empty>
  );
}

function UserTable({ users }: { users: User[] }) {
  const { several } = useScope();
  const { since, until } = useChoice(initialRange);
  const mayErase = useMayErase();
  const runsOf = ({ user_id, tenant_id }: User) => runsLink({ user_id, tenant: tenant_id, since, until });
  return (
    <SortedTable
      label="Users"
      name="sort"
      rows={users}
      keyOf={keyOf}
      initial="Last seen"
      columns={[
        {
          title: "User",
          cell: (user) => (
            <>
              <a href={runsOf(user)} title={user.user_id}>
                {user.user_id}
              </a>{" "}
              {several && <span className="muted">{user.tenant_id}</span>}
            </>
          ),
        },
        users.some(({ scores }) => scores?.length) && {
          title: "Scores",
          minor: true,
          cell: (user) => <ScoreChips scores={user.scores} />,
        },
        { title: "Runs", figure: true, sort: "runs", cell: (user) => formatCount(user.runs) },
        { title: "Failed", figure: true, sort: "failures", cell: (user) => <FailureCount count={user.failed_runs} /> },
        { title: "Errors", figure: true, minor: true, sort: "errors", cell: (user) => <FailureCount count={user.error_count} /> },
        { title: "Tokens", figure: true, minor: true, sort: "tokens", cell: (user) => formatShortCount(user.total_tokens) },
        {
          title: "Cost",
          figure: true,
          sort: "cost",
          cell: ({ cost_usd, total_tokens }) => <Cost usage={total_tokens > 0 ? { cost_usd, unpriced_calls: 0 } : undefined} />,
        },
        { title: "First seen", figure: true, minor: true, className: "muted", cell: (user) => <Age time={user.first_seen} /> },
        {
          title: "Last seen",
          figure: true,
          minor: true,
          className: "muted",
          sort: "time",
          cell: (user) => <Age time={user.last_seen} />,
        },
        users.some(mayErase) && {
          title: "Data",
          minor: true,
          className: "actions",
          cell: (user) => mayErase(user) && <EraseUser user={user} />,
        },
      ]}
    />
  );
}
