package ingestapi

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
)

// Replies are appended by hand: with one per event, reflection would cost more
// than reading the event does.

// replyBytes is enough for the reply to an accepted event whose id is a UUID.
const replyBytes = 96

func (o *outcome) status() int {
	switch {
	case o.reason == ingeststats.TooLarge:
		return http.StatusRequestEntityTooLarge
	case o.reason == ingeststats.SignatureInvalid:
		return http.StatusUnauthorized
	case o.reason == ingeststats.SchemaInvalid:
		return http.StatusBadRequest
	case o.overLimit != nil:
		return http.StatusTooManyRequests
	case o.verdict.Duplicate:
		return http.StatusOK
	}
	return http.StatusAccepted
}

func singleReply(o *outcome) []byte {
	return append(o.appendFields(append(make([]byte, 0, replyBytes), '{')), '}')
}

func batchReply(outcomes []outcome) (status int, reply []byte) {
	byStatus := map[int]int{}
	for i := range outcomes {
		byStatus[outcomes[i].status()]++
	}
	accepted, duplicates := byStatus[http.StatusAccepted], byStatus[http.StatusOK]
	rejected := len(outcomes) - accepted - duplicates

	reply = fmt.Appendf(make([]byte, 0, replyBytes*(len(outcomes)+1)), `{"accepted":%d,"duplicates":%d,"rejected":%d,"results":[`, accepted, duplicates, rejected)
	for i := range outcomes {
		o := &outcomes[i]
		if i > 0 {
			reply = append(reply, ',')
		}
		reply = strconv.AppendInt(append(reply, `{"status":`...), int64(o.status()), 10)
		reply = o.appendFields(append(reply, ','))
		if (o.reason != "" || o.overLimit != nil) && o.record.ID != "" {
			reply = appendString(append(reply, `,"id":`...), o.record.ID)
		}
		reply = append(reply, '}')
	}
	reply = append(reply, "]}"...)
	if rejected > 0 {
		return http.StatusMultiStatus, reply
	}
	return http.StatusAccepted, reply
}

func (o *outcome) appendFields(reply []byte) []byte {
	if o.overLimit != nil {
		return o.overLimit.appendFields(reply)
	}
	switch o.reason {
	case ingeststats.TooLarge:
		reply = appendString(append(reply, `"accepted":false,"error":`...), http.StatusText(o.status()))
		return appendString(append(reply, `,"message":`...), o.detail)
	case ingeststats.SignatureInvalid:
		return appendString(append(reply, `"accepted":false,"error":"Signature verification failed","detail":`...), o.detail)
	case ingeststats.SchemaInvalid:
		reply = append(reply, `"accepted":false,"errors":[`...)
		for i, problem := range o.problems {
			if i > 0 {
				reply = append(reply, ',')
			}
			reply = appendString(reply, problem)
		}
		return append(reply, ']')
	}
	reply = strconv.AppendBool(append(reply, `"accepted":true,"duplicate":`...), o.verdict.Duplicate)
	return appendString(append(reply, `,"id":`...), o.verdict.SurvivorID)
}

func (over *overLimit) appendFields(reply []byte) []byte {
	if over.limit == overQuota {
		reply = fmt.Appendf(reply, `"accepted":false,"error":"Event quota exceeded for this project","quota":%d,"usage":%d`, over.allowed, over.usage)
	} else {
		reply = fmt.Appendf(reply, `"accepted":false,"error":"Event rate exceeded for this project","limit":%d,"retryAfter":%d`,
			over.allowed, httpapi.Seconds(over.retryAfter))
	}
	return appendString(append(reply, `,"project":`...), over.project)
}

// setRetryAfter says when the first event that met a limit may be sent again.
func setRetryAfter(header http.Header, outcomes []outcome) {
	for i := range outcomes {
		if over := outcomes[i].overLimit; over != nil {
			header.Set("Retry-After", strconv.Itoa(httpapi.Seconds(over.retryAfter)))
			return
		}
	}
}

func appendString(reply []byte, text string) []byte {
	reply, _ = jsontext.AppendQuote(reply, text) // invalid UTF-8 is replaced, and reported
	return reply
}
