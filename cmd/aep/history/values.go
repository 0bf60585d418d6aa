package history

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const traceIDBytes, spanIDBytes = 16, 8

// hexID puts back the leading zeros that Jaeger leaves out.
func hexID(name, digits string, size int) ([]byte, error) {
	id, err := hex.DecodeString(strings.Repeat("0", max(0, 2*size-len(digits))) + digits)
	if err != nil || len(id) != size || len(bytes.Trim(id, "\x00")) == 0 {
		return nil, fmt.Errorf("the %s must be %d hex digits, not all zeros, and is %q", name, 2*size, aep.Echo(digits))
	}
	return id, nil
}

// instant is nanoseconds since 1970, or 0 for none.
type instant uint64

const errTime valueError = "must be a time such as 2026-06-05T12:00:00Z, between 1973 and 2262"

// UnmarshalJSON takes a time without a zone as UTC, as Langfuse and Phoenix mean it. pandas writes
// numbers, in a unit that it does not name; within these years only one unit fits each.
func (i *instant) UnmarshalJSON(data []byte) error {
	const earliest = 1e17
	v := gjson.ParseBytes(data)
	if v.String() == "" {
		return nil
	}
	text := strings.Replace(v.String(), " ", "T", 1)
	for _, zone := range []string{"", "Z"} {
		if at, err := aep.ParseTime(text + zone); err == nil && at.After(time.Unix(0, earliest)) && at.Before(time.Unix(0, math.MaxInt64)) {
			*i = instant(at.UnixNano())
			return nil
		}
	}
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
		if nanoseconds := v.Num * float64(unit); nanoseconds > earliest && nanoseconds < math.MaxInt64 {
			whole, fraction := math.Modf(v.Num)
			*i = instant(int64(whole)*int64(unit) + int64(fraction*float64(unit)))
			return nil
		}
	}
	return errTime
}

func (i instant) time() time.Time { return time.Unix(0, int64(i)).UTC() }

type attributes []*common.KeyValue

// text adds a string that is not empty.
func (a *attributes) text(key, value string) {
	if value != "" {
		*a = append(*a, &common.KeyValue{Key: key, Value: stringValue(value)})
	}
}

// get returns a string, or "".
func (a *attributes) get(key string) string {
	for _, attribute := range *a {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

// add adds any value but null.
func (a *attributes) add(key string, v gjson.Result) {
	if v.Type != gjson.Null {
		*a = append(*a, &common.KeyValue{Key: key, Value: anyValue(v)})
	}
}

func stringValue(text string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: text}}
}

// anyValue keeps to what SDKs send: a plain value or a list of them, and anything else as JSON in a string.
func anyValue(v gjson.Result) *common.AnyValue {
	switch {
	case v.IsBool():
		return &common.AnyValue{Value: &common.AnyValue_BoolValue{BoolValue: v.Bool()}}
	case v.Type == gjson.Number:
		if whole, err := strconv.ParseInt(v.Raw, 10, 64); err == nil {
			return &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: whole}}
		}
		return &common.AnyValue{Value: &common.AnyValue_DoubleValue{DoubleValue: v.Num}}
	case v.IsArray() && isPlainList(v):
		list := &common.ArrayValue{}
		for _, entry := range v.ForEach {
			list.Values = append(list.Values, anyValue(entry))
		}
		return &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: list}}
	}
	return stringValue(asText(v))
}

func isPlainList(list gjson.Result) bool {
	for _, entry := range list.ForEach {
		if entry.Type == gjson.JSON || entry.Type == gjson.Null {
			return false
		}
	}
	return true
}

// asText is a string's own text, nothing for null, and otherwise JSON on one line.
func asText(v gjson.Result) string {
	switch v.Type {
	case gjson.String, gjson.Null:
		return v.Str
	case gjson.JSON:
		return v.Get("@ugly").Raw
	default:
		return v.Raw
	}
}

func parse(v jsontext.Value) gjson.Result { return gjson.ParseBytes(v) }

// structured opens an object or a list that is held in a string.
func structured(v gjson.Result) gjson.Result {
	if text := v.Str; text != "" && (text[0] == '{' || text[0] == '[') && jsontext.Value(text).IsValid(lenient) {
		return gjson.Parse(text)
	}
	return v
}

// members yields those of an object, and nothing for any other value.
func members(v gjson.Result) func(yield func(string, gjson.Result) bool) {
	return func(yield func(string, gjson.Result) bool) {
		if v.IsObject() {
			v.ForEach(func(name, value gjson.Result) bool { return yield(name.Str, value) })
		}
	}
}
