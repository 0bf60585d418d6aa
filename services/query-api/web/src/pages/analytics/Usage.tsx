import { agentName, formatCost, formatCount, formatShare, plural } from "../../model/format";
import type { Tokens } from "../../model/types";
import { Tile } from "../../ui/Tile";
import { Cost, TokenCount } from "../../ui/usage";
import { asGroups, Breakdown, Daily, type Measures, Report } from "./parts";
import type { Group } from "./report";

interface UsageReport {
  total: Tokens;
  by_model: (Tokens & Group)[];
  by_agent: (Tokens & Group)[];
  by_day: (Tokens & { date: string; href: string })[];
  prices_date: string | null;
}

const tokensOf = (usage: Tokens) => usage.total_tokens;
const costOf = (usage: Tokens) => usage.cost_usd ?? 0;
const measures: Measures<Tokens> = {
  tone: "model",
  bar: ["Relative use", tokensOf],
  columns: {
    Calls: (usage) => formatCount(usage.calls),
    Tokens: (usage) => <TokenCount usage={usage} />,
    Cost: (usage) => <Cost usage={usage} />,
  },
};

export function Usage() {
  return (
    <Report<UsageReport> name="usage" lacks={({ total }) => total.calls === 0 && "model calls"}>
      {({ total, by_model, by_agent, by_day, prices_date }) => (
        <>
          <div className="cards tiles">
            <Tile
              title="Cost"
              figure={<Cost usage={total} />}
              note={
                total.unpriced_calls > 0
                  ? `${plural(total.unpriced_calls, "call")} without a price`
                  : `Prices checked on ${prices_date}`
              }
            />
            <Tile title="Model calls" figure={formatCount(total.calls)} note={`To ${plural(by_model.length, "model")}`} />
            <Tile
              title="Input tokens"
              figure={formatCount(total.input_tokens)}
              note={`${formatShare((total.cache_read_tokens ?? 0) / (total.input_tokens || 1))} read from the cache`}
            />
            <Tile
              title="Output tokens"
              figure={formatCount(total.output_tokens)}
              note={`${formatShare((total.reasoning_tokens ?? 0) / (total.output_tokens || 1))} reasoning`}
            />
          </div>
          <div className="cards">
            <Daily title="Tokens a day" tone="model" figure={formatCount(total.total_tokens)} days={by_day} measure={tokensOf} />
            {total.cost_usd !== null && (
              <Daily
                title="Known cost a day"
                tone="success"
                figure={formatCost(total.cost_usd)}
                days={by_day}
                measure={costOf}
                format={formatCost}
              />
            )}
          </div>
          <div className="cards wide">
            <Breakdown noun="Model" groups={by_model} {...measures} />
            <Breakdown noun="Agent" groups={by_agent} nameOf={agentName} {...measures} />
          </div>
          <Breakdown noun="Day in UTC" title="By day" groups={asGroups(by_day)} {...measures} />
        </>
      )}
    </Report>
  );
}
