package facts

import (
	"bytes"
	"math"
	"time"

	"github.com/tidwall/gjson"
)

// SpanDuration is how long before its time an event began, if it was made from
// a span, and otherwise 0. It reads as little of the compact JSON as it can.
func SpanDuration(body []byte) time.Duration {
	if !bytes.Contains(body, []byte(`"span":{`)) || !isSpanSchema(gjson.GetBytes(body, "schema").Str) {
		return 0
	}
	d, _ := duration(gjson.GetBytes(body, "payload.duration_ms"))
	return d
}

func isSpanSchema(schema string) bool { return schema == "aep.span/1" || schema == "aep.llm.call/1" }

func duration(milliseconds gjson.Result) (time.Duration, bool) {
	ms, ok := amount(milliseconds, maxMilliseconds)
	return time.Duration(math.Round(ms*1e3)) * time.Microsecond, ok
}
