package eventjson

import "time"

// Timestamp spells a time of the server's own: UTC, with milliseconds.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
