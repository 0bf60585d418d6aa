import { Coins, Gauge, Radar, ShieldBan } from "lucide-react";
import { Tabs, useTab } from "../../ui/controls";
import { FilterBar } from "../../ui/FilterBar";
import { Anomalies } from "./Anomalies";
import { Blocks } from "./Blocks";
import { Performance } from "./Performance";
import { initialRange } from "./report";
import { Usage } from "./Usage";

const reports = [
  { name: "usage", title: "Tokens and cost", icon: Coins, view: Usage },
  { name: "performance", title: "Performance", icon: Gauge, view: Performance },
  { name: "blocks", title: "Policy blocks", icon: ShieldBan, view: Blocks },
  { name: "anomalies", title: "Anomalies", icon: Radar, view: Anomalies },
] as const;

export default function AnalyticsPage() {
  const report = useTab("tab", reports);
  return (
    <div className="page">
      <FilterBar title="Analytics" range={initialRange} />
      <Tabs name="tab" label="Reports" tabs={reports} />
      <report.view />
    </div>
  );
}
