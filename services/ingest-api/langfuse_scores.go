package ingestapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/langfuse"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
)

// langfuseForm is one of the two ways in which Langfuse takes scores.
type langfuseForm interface {
	parse(body []byte) ([]scoreOutcome, error)
	reply(outcomes []scoreOutcome) (status int, body any)
}

func (s *Service) postLangfuseScores(c *gin.Context) error {
	return s.serveLangfuseScores(c, &langfuseScores{})
}

func (s *Service) postLangfuseEvents(c *gin.Context) error {
	return s.serveLangfuseScores(c, &langfuseEvents{})
}

func (s *Service) serveLangfuseScores(c *gin.Context, form langfuseForm) error {
	key, err := s.authorizeUnsigned(c, exportKeyWait, "score")
	if err != nil {
		return err
	}
	body, held, err := s.readScores(c, key.Tenant)
	if err != nil {
		return err
	}
	defer held.Release()
	outcomes, err := form.parse(body)
	if err != nil {
		return err
	}
	// The SDKs send a whole request again, but never a part of one. So the rate takes all or none.
	err = s.ingestScores(keyScorer(key, isImport(c)), outcomes, func(bucket ratelimit.Bucket, scores int) ratelimit.Grant {
		return s.eventLimiter.Borrow(bucket, scores, exportCredit)
	})
	if err != nil {
		return err
	}
	for _, o := range outcomes {
		if o.refusal != nil && o.refusal.Status == http.StatusTooManyRequests {
			return o.refusal
		}
	}
	status, reply := form.reply(outcomes)
	held.Send(c.Writer, func() { err = httpapi.JSON(c, status, reply) })
	return err
}

// langfuseScores is a score, or a list of them.
type langfuseScores struct{ isList bool }

func (f *langfuseScores) parse(body []byte) (outcomes []scoreOutcome, err error) {
	items := [][]byte{body}
	f.isList = bytes.HasPrefix(bytes.TrimSpace(body), []byte("["))
	if f.isList {
		items, err = splitBatch(body)
	}
	for _, item := range items {
		var score langfuseScore
		refusal := decodeLangfuse(item, &score)
		outcomes = append(outcomes, score.outcome(refusal))
	}
	return outcomes, err
}

func (f *langfuseScores) reply(outcomes []scoreOutcome) (int, any) {
	if !f.isList {
		if refusal := outcomes[0].refusal; refusal != nil {
			return refusal.Status, refusal.Body
		}
		return http.StatusOK, gin.H{"id": outcomes[0].score.ID}
	}
	var problems []gin.H
	for i, o := range outcomes {
		if o.refusal != nil {
			problems = append(problems, gin.H{"message": fmt.Sprintf("Score %d: %s", i+1, o.refusal)})
		}
	}
	if problems == nil {
		return http.StatusAccepted, gin.H{"message": "Accepted"}
	}
	return http.StatusMultiStatus, gin.H{"accepted": len(outcomes) - len(problems), "rejected": len(problems), "errors": problems}
}

// langfuseEvents is a batch of events, of which only those that create a score are taken.
type langfuseEvents struct{ ids []string }

func (f *langfuseEvents) parse(body []byte) (outcomes []scoreOutcome, err error) {
	var request struct{ Batch jsontext.Value }
	if decodeLangfuse(body, &request) != nil || request.Batch.Kind() != '[' {
		return nil, httpapi.BadRequest(`The body must be a JSON object with a list of events as "batch".`)
	}
	items, err := splitBatch(request.Batch)
	for _, item := range items {
		var event struct {
			ID, Type, Timestamp string
			Body                langfuseScore
		}
		refusal := decodeLangfuse(item, &event)
		if event.Type != "score-create" && (event.Type != "" || refusal == nil) {
			refusal = httpapi.BadRequest(fmt.Sprintf("AEP Pipeline takes only score-create here, not %.40q. "+
				"It takes traces by OpenTelemetry, as Langfuse's SDKs send them from Python's version 3 and JavaScript's version 4.", event.Type))
		}
		score := event.Body
		score.ID, score.Timestamp = cmp.Or(score.ID, event.ID), cmp.Or(score.Timestamp, event.Timestamp)
		f.ids, outcomes = append(f.ids, event.ID), append(outcomes, score.outcome(refusal))
	}
	return outcomes, err
}

func (f *langfuseEvents) reply(outcomes []scoreOutcome) (int, any) {
	var successes, problems []gin.H
	for i, o := range outcomes {
		if o.refusal == nil {
			successes = append(successes, gin.H{"id": f.ids[i], "status": http.StatusCreated})
		} else {
			problems = append(problems, gin.H{"id": f.ids[i], "status": o.refusal.Status, "message": o.refusal.Error()})
		}
	}
	return http.StatusMultiStatus, gin.H{"successes": successes, "errors": problems}
}

type langfuseScore struct {
	langfuse.Score
	Timestamp string
}

// outcome converts a score, unless it is refused already.
func (l langfuseScore) outcome(refusal *httpapi.Error) (o scoreOutcome) {
	if refusal != nil {
		return scoreOutcome{refusal: refusal}
	}
	var at time.Time
	var err error
	if l.Timestamp != "" {
		if at, err = aep.ParseTime(l.Timestamp); err != nil {
			return scoreOutcome{refusal: httpapi.BadRequest("timestamp must be such as 2026-06-05T12:00:00Z, with a zone.")}
		}
	}
	if o.score.Score, err = l.Convert(at); err != nil {
		o.refusal = httpapi.BadRequest(err.Error() + ".")
	}
	return o
}

func decodeLangfuse(data []byte, into any) *httpapi.Error {
	err := json.Unmarshal(data, into, httpapi.Lenient, json.MatchCaseInsensitiveNames(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		return httpapi.BadRequest(fmt.Sprintf("%.40s has the wrong type.", wrong.JSONPointer[1:]))
	} else if err != nil {
		return httpapi.BadRequest("This is not a JSON object.")
	}
	return nil
}
