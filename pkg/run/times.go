package run

import "time"

// Milliseconds gives a difference of an Entry's times as the API does.
func Milliseconds(microseconds int64) float64 { return float64(microseconds) / 1e3 }

// Timestamp gives one of an Entry's times as the API does.
func Timestamp(microseconds int64) string {
	return time.UnixMicro(microseconds).UTC().Format(time.RFC3339Nano)
}
