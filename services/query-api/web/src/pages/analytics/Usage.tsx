import { agentName, formatCost, formatCount, formatShare, plural } from "../../model/format";
import type { Tokens } from "../../model/types";
import { Tile } from "../../ui/Tile";
import { Cost, TokenCount } from "../../ui/usage";
import { ByDay, OverTime } from "./OverTime";
import { Breakdown, figure, type Measures, Report } from "./parts";
import type { Reader } from "./report";

const usage = {
  of: "steps",
  measures: [
    "total_tokens",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "reasoning_tokens",
    "calls",
    "unpriced_calls",
    "cost_usd",
  ],
};

/** It asks queries, which keep to the reader's own days where /analytics/usage has those of UTC. */
async function read(reader: Reader) {
  const [{ rows, up_to_date }, models, agents, buckets] = await Promise.all([
    reader.sums<Tokens>(usage),
    reader.groups<Tokens>(usage, "model"),
    reader.groups<Tokens>(usage, "agent"),
    reader.buckets<Tokens>(usage),
  ]);
  return { total: rows[0] as Tokens, up_to_date, models, agents, buckets };
}

const tokensOf = (used: Tokens) => used.total_tokens;
const costOf = (used: Tokens) => used.cost_usd;
const callsOf = (used: Tokens) => used.calls;

const columns = [
  { ...figure("Calls", callsOf, (used) => formatCount(used.calls)), minor: true },
  figure("Tokens", tokensOf, (used) => <TokenCount usage={used} />),
  figure("Cost", costOf, (used) => <Cost usage={used} />),
];

export function Usage() {
  return (
    <Report name="usage" read={read} lacks={({ total }) => total.calls === 0 && "model calls"}>
      {({ total, models, agents, buckets }) => {
        const measures: Measures<Tokens> = { tone: "model", columns, main: total.cost_usd === null ? "Tokens" : "Cost" };
        return (
          <>
            <Totals total={total} models={models.length} />
            <div className="cards">
              {total.cost_usd !== null && (
                <OverTime noun="Cost" tone="success" buckets={buckets} measure={costOf} format={formatCost} />
              )}
              <OverTime noun="Tokens" tone="model" buckets={buckets} measure={tokensOf} />
            </div>
            <div className="cards wide">
              <Breakdown noun="Model" filter="model" groups={models} {...measures} />
              <Breakdown noun="Agent" filter="agent" groups={agents} nameOf={agentName} {...measures} />
            </div>
            <ByDay buckets={buckets} {...measures} />
          </>
        );
      }}
    </Report>
  );
}

function Totals({ total, models }: { total: Tokens; models: number }) {
  return (
    <div className="cards tiles">
      <Tile
        title="Cost"
        figure={<Cost usage={total} />}
        note={
          total.unpriced_calls > 0
            ? `${plural(total.unpriced_calls, "call")} without a price`
            : `${formatCost((total.cost_usd ?? 0) / total.calls)} a call`
        }
      />
      <Tile title="Model calls" figure={formatCount(total.calls)} note={`To ${plural(models, "model")}`} />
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
  );
}
