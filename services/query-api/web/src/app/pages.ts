import {
  Activity,
  Boxes,
  ChartColumn,
  FolderCog,
  KeyRound,
  ListTree,
  type LucideIcon,
  MessagesSquare,
  Search,
  Webhook,
} from "lucide-react";
import type { ComponentType } from "react";
import { lazyWhenUp } from "../api/lazy";
import { SessionsPage } from "../pages/sessions/SessionsPage";
import { WorkflowsPage } from "../pages/workflows/WorkflowsPage";

export interface Page {
  /** It is at #/name. */
  name: string;
  title: string;
  icon: LucideIcon;
  component: ComponentType;
  /** Set for a page that asks for a credential of its own. */
  withoutSignIn?: true;
}

/** The pages, in the order of the navigation bar. All but the first two load when they are opened. */
export const pages: Page[] = [
  { name: "sessions", title: "Sessions", icon: MessagesSquare, component: SessionsPage },
  { name: "workflows", title: "Workflows", icon: ListTree, component: WorkflowsPage },
  { name: "search", title: "Search", icon: Search, component: lazyWhenUp(() => import("../pages/search/SearchPage")) },
  {
    name: "analytics",
    title: "Analytics",
    icon: ChartColumn,
    component: lazyWhenUp(() => import("../pages/analytics/AnalyticsPage")),
  },
  { name: "workloads", title: "Workloads", icon: Boxes, component: lazyWhenUp(() => import("../pages/workloads/WorkloadsPage")) },
  { name: "overview", title: "Overview", icon: Activity, component: lazyWhenUp(() => import("../pages/overview/OverviewPage")) },
  { name: "webhooks", title: "Webhooks", icon: Webhook, component: lazyWhenUp(() => import("../pages/webhooks/WebhooksPage")) },
  {
    name: "projects",
    title: "Projects",
    icon: FolderCog,
    component: lazyWhenUp(() => import("../pages/projects/ProjectsPage")),
    withoutSignIn: true,
  },
  {
    name: "keys",
    title: "Keys",
    icon: KeyRound,
    component: lazyWhenUp(() => import("../pages/keys/KeysPage")),
    withoutSignIn: true,
  },
];
