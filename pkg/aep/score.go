package aep

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// The limits of a score.
const (
	// MaxScoreNameBytes bounds a name, and a category.
	MaxScoreNameBytes    = 256
	MaxScoreCommentBytes = 16 << 10
	// maxScoreValue keeps any sum of values, and of their squares, within a float64.
	maxScoreValue = 1e100
)

// Score is a judgement of a run, of one of its steps, or of a conversation.
type Score struct {
	// ID is optional. A score replaces the tenant's earlier one with the same ID.
	ID string `json:"id,omitzero"`
	// A score has either a TraceID or a ConversationID. StepID is a span's id, or that of a step's first event.
	TraceID        string `json:"trace_id,omitzero"`
	StepID         string `json:"step_id,omitzero"`
	ConversationID string `json:"conversation_id,omitzero"`
	Name           string `json:"name"`
	// Value is a number, a bool, or a string that is a category. A number is read back as a float64.
	Value any `json:"value"`
	// Category may go with a number, as "pass" with 0.9.
	Category string `json:"category,omitzero"`
	Comment  string `json:"comment,omitzero"`
	// Time is when the score was given. The default is its arrival.
	Time time.Time `json:"time,omitzero"`

	// The server sets these. AuthorKind is person, api_key, admin_token or owner.
	TenantID   string `json:"tenant_id,omitzero"`
	Author     string `json:"author,omitzero"`
	AuthorKind string `json:"author_kind,omitzero"`
}

// ScoreSum sums up the scores that have one name.
type ScoreSum struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	// Value is their mean, with true as 1 and false as 0. It is nil if they are all categories.
	Value *float64 `json:"value"`
	// Categories counts those that have one.
	Categories map[string]int64 `json:"categories,omitempty"`
}

// Number returns the value, with true as 1 and false as 0. A category has none.
func (s *Score) Number() (n float64, ok bool) {
	switch v := reflect.ValueOf(s.Value); {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case s.Value == true:
		return 1, true
	}
	return 0, s.Value == false
}

// Validate returns the first reason why a server would refuse the score.
func (s *Score) Validate() error {
	for _, id := range [...][2]string{{"id", s.ID}, {"trace_id", s.TraceID}, {"step_id", s.StepID}, {"conversation_id", s.ConversationID}} {
		if !isText(id[1], MaxIDBytes) {
			return fmt.Errorf("%s must be at most %d bytes of UTF-8, with no NUL", id[0], MaxIDBytes)
		}
	}
	n, isNumber := s.Number()
	category, isCategory := s.Value.(string)
	switch {
	case (s.TraceID == "") == (s.ConversationID == ""):
		return errors.New("a score needs either trace_id or conversation_id")
	case s.StepID != "" && s.TraceID == "":
		return errors.New("step_id needs trace_id")
	case !isScoreName(s.Name) || strings.ContainsAny(s.Name, "<>="):
		return fmt.Errorf("name must be 1 to %d bytes, with no control character and none of < > =", MaxScoreNameBytes)
	case !isNumber && !isCategory:
		return errors.New("value must be a number, true, false, or a category as a string")
	case math.IsNaN(n) || math.Abs(n) > maxScoreValue:
		return fmt.Errorf("value must lie between %g and %g", -maxScoreValue, maxScoreValue)
	case isCategory && !isScoreName(category), s.Category != "" && !isScoreName(s.Category):
		return fmt.Errorf("a category must be 1 to %d bytes, with no control character; put longer text in comment", MaxScoreNameBytes)
	case isCategory && s.Category != "":
		return errors.New("category goes with a value that is a number")
	case !isText(s.Comment, MaxScoreCommentBytes):
		return fmt.Errorf("comment must be at most %d bytes of UTF-8, with no NUL", MaxScoreCommentBytes)
	case s.Time.UTC().Year() < 1 || s.Time.UTC().Year() > 9999:
		return errors.New("time must lie in the years 1 to 9999")
	}
	return nil
}

func isText(text string, maxBytes int) bool {
	return len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

func isScoreName(text string) bool {
	return text != "" && isText(text, MaxScoreNameBytes) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Score sends one score, waits until it is durable, and returns its ID. A refusal is the error.
func (c *Client) Score(ctx context.Context, score Score) (id string, err error) {
	results, err := c.ScoreBatch(ctx, []Score{score})
	if err != nil {
		return "", err
	}
	return results[0].ID, results[0].Err
}

// scoresPerRequest keeps a request under MaxBatchBytes, even if every byte of its scores is escaped as six.
const scoresPerRequest = 250

// ScoreBatch sends scores in order, and returns a Result for each. One that is refused does not affect the others.
// After an error the results cover the first scores only. The rest may be stored or not, so give them IDs if you will send them again.
func (c *Client) ScoreBatch(ctx context.Context, scores []Score) (results []Result, err error) {
	for some := range slices.Chunk(scores, scoresPerRequest) {
		judged, err := c.postScores(ctx, some)
		if err != nil {
			return results, err
		}
		results = append(results, judged...)
	}
	return results, nil
}

func (c *Client) postScores(ctx context.Context, scores []Score) ([]Result, error) {
	results := make([]Result, len(scores))
	var lines [][]byte
	var places []int
	for i, score := range scores {
		if score.ID == "" {
			score.ID = rand.Text() // so that a retry stores no second one
		}
		line, err := json.Marshal(score)
		if invalid := score.Validate(); invalid != nil {
			err = invalid
		}
		if err != nil {
			results[i] = Result{Status: http.StatusBadRequest, Err: &APIError{Status: http.StatusBadRequest, Message: "Invalid score: " + err.Error()}}
			continue
		}
		lines, places = append(lines, line), append(places, i)
	}
	if len(lines) == 0 {
		return results, nil
	}
	reply, err := getJSON[struct {
		Results []verdict `json:"results"`
	}](ctx, c, request{method: http.MethodPost, path: "/scores/batch", body: bytes.Join(lines, []byte("\n")), contentType: "application/x-ndjson"})
	if err != nil {
		return nil, err
	}
	if len(reply.Results) != len(places) {
		return nil, strangeReply(fmt.Errorf("%d results for %d scores", len(reply.Results), len(places)))
	}
	for i, v := range reply.Results {
		results[places[i]] = Result{ID: v.ID, Accepted: v.Accepted, Status: v.Status}
		if !v.Accepted {
			results[places[i]].Err = v.refusal()
		}
	}
	return results, nil
}

// ScoreFilter selects scores. Zero fields select everything.
type ScoreFilter struct {
	// Name is the score's.
	Name    string
	TraceID string
	// Runs selects the scores of some runs, and of their conversations. Its Name does not apply.
	Runs Filter
	// Window goes by the score's time.
	Window
	// PageSize is how many are fetched at a time, not a limit: for that, leave the loop.
	PageSize int
}

// Scores lists scores, newest first.
func (c *Client) Scores(ctx context.Context, filter ScoreFilter) iter.Seq2[Score, error] {
	filter.Runs.Name = filter.Name
	query := queryOf("trace_id", filter.TraceID, "since", bound(filter.Since), "until", bound(filter.Until), "limit", pageSize(filter.PageSize, 200))
	return pages[Score](ctx, c, "scores", get("/scores", filter.Runs.AddTo(query)))
}
