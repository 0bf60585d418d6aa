// Tokens and cost. A cost that is not known is never shown as zero.

import { formatCost, formatCostInColumn, formatCount, formatShortCount, plural } from "../model/format";
import type { Tokens } from "../model/types";
import { Fact } from "./badges";

export function Cost({ usage, inColumn }: { usage?: Pick<Tokens, "cost_usd" | "unpriced_calls">; inColumn?: boolean }) {
  if (!usage) return <span className="muted">–</span>;
  const { cost_usd, unpriced_calls } = usage;
  if (cost_usd === null)
    return (
      <span className="muted" title="The price table does not have this model.">
        no price
      </span>
    );
  const text = inColumn ? formatCostInColumn(cost_usd, unpriced_calls > 0) : formatCost(cost_usd);
  if (unpriced_calls === 0) return inColumn ? <span title={formatCost(cost_usd)}>{text}</span> : text;
  return <span title={`Without ${plural(unpriced_calls, "call")} whose price is not known`}>≥ {text}</span>;
}

export function describeTokens(usage: Tokens): string {
  const withParts = (whole: string, parts: Record<string, number | undefined>) => {
    const given = Object.entries(parts).flatMap(([name, count]) => (count ? `${formatCount(count)} ${name}` : []));
    return given.length > 0 ? `${whole} (${given.join(", ")})` : whole;
  };
  const cache = { cached: usage.cache_read_tokens, "written to cache": usage.cache_write_tokens };
  const input = withParts(`${formatCount(usage.input_tokens)} in`, cache);
  return `${input}, ${withParts(`${formatCount(usage.output_tokens)} out`, { reasoning: usage.reasoning_tokens })}`;
}

export function TokenCount({ usage }: { usage?: Tokens }) {
  return usage ? <span title={describeTokens(usage)}>{formatCount(usage.total_tokens)}</span> : <span className="muted">–</span>;
}

export function UsageFacts({ usage }: { usage: Tokens }) {
  return (
    <>
      <Fact name="Tokens">
        <TokenCount usage={usage} />
      </Fact>
      <Fact name="Cost">
        <Cost usage={usage} />
      </Fact>
    </>
  );
}

/** The tokens and, if any is known, the cost, each in a few characters. */
export function usageNote({ total_tokens, cost_usd, unpriced_calls }: Tokens): string {
  const cost = cost_usd === null ? "" : ` · ${unpriced_calls > 0 ? "≥ " : ""}${formatCost(cost_usd)}`;
  return `${formatShortCount(total_tokens)} tokens${cost}`;
}
