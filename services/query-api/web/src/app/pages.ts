import {
  Activity,
  BellRing,
  Boxes,
  ChartColumn,
  CircleAlert,
  FolderCog,
  GitCompareArrows,
  History,
  KeyRound,
  ListTree,
  type LucideIcon,
  MessagesSquare,
  Rows3,
  Search,
  Sigma,
  ThumbsUp,
  Users,
  Webhook,
} from "lucide-react";
import type { ComponentType } from "react";
import { lazyWhenUp } from "../api/lazy";
import { hasFailures } from "../pages/failures/groups";
import { SessionsPage } from "../pages/sessions/SessionsPage";
import { WorkflowsPage } from "../pages/workflows/WorkflowsPage";

export const groups = ["Reports", "Manage"] as const;

export interface Page {
  /** It is at #/name. */
  name: string;
  title: string;
  icon: LucideIcon;
  component: ComponentType;
  /** The menu that it is in. The few without one stand in the bar itself. */
  group?: (typeof groups)[number];
  /** Set for a page that only links lead to. */
  unlisted?: true;
  /** Set if it has the bar of filters, which then follow the reader to it. */
  filtered?: true;
  /** Reports whether the dashboard should open on it. */
  first?: () => Promise<boolean>;
  /** Set for a page that asks for a credential of its own. */
  withoutSignIn?: true;
}

/** The pages, in the order of the navigation bar. Most load when they are opened. */
export const pages: Page[] = [
  {
    name: "failures",
    title: "Failures",
    icon: CircleAlert,
    filtered: true,
    first: hasFailures,
    component: lazyWhenUp(() => import("../pages/failures/FailuresPage")),
  },
  { name: "workflows", title: "Workflows", icon: ListTree, filtered: true, component: WorkflowsPage },
  {
    name: "conversations",
    title: "Conversations",
    icon: MessagesSquare,
    filtered: true,
    component: lazyWhenUp(() => import("../pages/conversations/ConversationsPage")),
  },
  {
    name: "compare",
    title: "Compare",
    icon: GitCompareArrows,
    unlisted: true,
    component: lazyWhenUp(() => import("../pages/compare/ComparePage")),
  },
  { name: "sessions", title: "Sessions", icon: Rows3, filtered: true, component: SessionsPage },
  { name: "users", title: "Users", icon: Users, filtered: true, component: lazyWhenUp(() => import("../pages/users/UsersPage")) },
  {
    name: "search",
    title: "Search",
    icon: Search,
    filtered: true,
    component: lazyWhenUp(() => import("../pages/search/SearchPage")),
  },
  {
    name: "analytics",
    title: "Analytics",
    icon: ChartColumn,
    group: "Reports",
    filtered: true,
    component: lazyWhenUp(() => import("../pages/analytics/AnalyticsPage")),
  },
  {
    name: "query",
    title: "Query",
    icon: Sigma,
    group: "Reports",
    filtered: true,
    component: lazyWhenUp(() => import("../pages/query/QueryPage")),
  },
  {
    name: "scores",
    title: "Scores",
    icon: ThumbsUp,
    group: "Reports",
    filtered: true,
    component: lazyWhenUp(() => import("../pages/scores/ScoresPage")),
  },
  {
    name: "workloads",
    title: "Workloads",
    icon: Boxes,
    group: "Reports",
    component: lazyWhenUp(() => import("../pages/workloads/WorkloadsPage")),
  },
  {
    name: "overview",
    title: "Overview",
    icon: Activity,
    group: "Reports",
    component: lazyWhenUp(() => import("../pages/overview/OverviewPage")),
  },
  {
    name: "alerts",
    title: "Alerts",
    icon: BellRing,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/alerts/AlertsPage")),
  },
  {
    name: "webhooks",
    title: "Webhooks",
    icon: Webhook,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/webhooks/WebhooksPage")),
  },
  {
    name: "projects",
    title: "Projects",
    icon: FolderCog,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/projects/ProjectsPage")),
    withoutSignIn: true,
  },
  {
    name: "keys",
    title: "Keys",
    icon: KeyRound,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/keys/KeysPage")),
    withoutSignIn: true,
  },
  {
    name: "members",
    title: "Members",
    icon: Users,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/people/MembersPage")),
    withoutSignIn: true,
  },
  {
    name: "changes",
    title: "Changes",
    icon: History,
    group: "Manage",
    component: lazyWhenUp(() => import("../pages/people/ChangesPage")),
    withoutSignIn: true,
  },
];
