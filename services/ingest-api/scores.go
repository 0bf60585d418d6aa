package ingestapi

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// RegisterScores adds the routes that take scores.
func (s *Service) RegisterScores(r *httpapi.Router) {
	r.HandleVersioned(http.MethodPost, "/scores", s.postScore)
	r.HandleVersioned(http.MethodPost, "/scores/batch", s.postScores)
}

// scorer is who gives scores: a key, or someone who may edit the tenant.
type scorer struct {
	tenant  string
	project *settings.Project
	author  guard.Author
	rules   []*auth.Redaction
	// imported is set for history, which the pacer counts.
	imported bool
}

func keyScorer(key *auth.Key, imported bool) *scorer {
	by := &scorer{tenant: key.Tenant, project: key.Limits, author: guard.KeyAuthor(key), imported: imported}
	if key.Redaction != nil {
		by.rules = []*auth.Redaction{key.Redaction}
	}
	return by
}

// authorizeScorer asks a key only for the write scope, which the editor's guard would not let in.
func (s *Service) authorizeScorer(c *gin.Context) (*scorer, error) {
	editor, err := s.Guards.Editor(c)
	if err == nil && editor.Key == nil {
		// A person has no project, and may quote a run of any.
		return &scorer{tenant: editor.Tenant, project: &settings.Project{ID: settings.DefaultProject}, author: editor.Author, rules: s.Keys.RulesOf(editor.Tenant)}, nil
	}
	refusal, refused := errors.AsType[*httpapi.Error](err)
	if refused && (refusal.Status != http.StatusForbidden || guard.Credential(c.Request.Header) == "") {
		return nil, err
	}
	key, err := s.authorizeUnsigned(c, 0, "score")
	if err != nil {
		return nil, err
	}
	return keyScorer(key, isImport(c)), nil
}

// scoreOutcome is what became of one score. refusal is nil for one that was taken.
type scoreOutcome struct {
	score   record.Score
	refusal *httpapi.Error
}

func (s *Service) postScore(c *gin.Context) error {
	by, err := s.authorizeScorer(c)
	if err != nil {
		return err
	}
	body, held, err := s.readEvents(c, by.tenant, aep.MaxEventBytes, 1)
	if err != nil {
		return err
	}
	defer held.Release()
	outcomes := []scoreOutcome{parseScore(body)}
	if err := s.ingestScores(by, outcomes, s.eventLimiter.Take); err != nil {
		return err
	}
	if refusal := outcomes[0].refusal; refusal != nil {
		return refusal
	}
	return httpapi.JSON(c, http.StatusAccepted, gin.H{"accepted": true, "id": outcomes[0].score.ID})
}

type scoreResult struct {
	Status   int    `json:"status"`
	Accepted bool   `json:"accepted"`
	ID       string `json:"id,omitzero"`
	Error    string `json:"error,omitzero"`
	Message  string `json:"message,omitzero"`
}

func (s *Service) postScores(c *gin.Context) error {
	by, err := s.authorizeScorer(c)
	if err != nil {
		return err
	}
	body, held, err := s.readScores(c, by.tenant)
	if err != nil {
		return err
	}
	defer held.Release()
	items, err := splitBatch(body)
	if err != nil {
		return err
	}
	outcomes := make([]scoreOutcome, len(items))
	for i, item := range items {
		outcomes[i] = parseScore(item)
	}
	if err := s.ingestScores(by, outcomes, s.eventLimiter.Take); err != nil {
		return err
	}
	status, rejected, results := http.StatusAccepted, 0, make([]scoreResult, len(outcomes))
	for i, o := range outcomes {
		results[i] = scoreResult{Status: http.StatusAccepted, Accepted: true, ID: o.score.ID}
		if o.refusal == nil {
			continue
		}
		status, rejected = http.StatusMultiStatus, rejected+1
		results[i] = scoreResult{Status: o.refusal.Status, Error: http.StatusText(o.refusal.Status), Message: o.refusal.Error()}
		if o.refusal.RetryAfter > 0 {
			c.Header("Retry-After", strconv.Itoa(httpapi.Seconds(o.refusal.RetryAfter)))
		}
	}
	held.Send(c.Writer, func() {
		err = httpapi.JSON(c, status, gin.H{"accepted": len(results) - rejected, "rejected": rejected, "results": results})
	})
	return err
}

// readScores is readEvents for a batch of scores, whose texts are copied as they are decoded, and again for the log.
func (s *Service) readScores(c *gin.Context, tenant string) ([]byte, *httpapi.Share, error) {
	body, held, err := s.readEvents(c, tenant, aep.MaxBatchBytes, aep.MaxBatchEvents)
	if err != nil {
		return nil, nil, err
	}
	if err := held.Take(2 * len(body)); err != nil {
		held.Release()
		return nil, nil, err
	}
	return body, held, nil
}

func parseScore(data []byte) (o scoreOutcome) {
	err := json.Unmarshal(data, &o.score.Score, json.RejectUnknownMembers(true))
	semantic, isJSON := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
	case !isJSON || semantic.JSONPointer == "":
		o.refusal = httpapi.BadRequest(`A score must be a JSON object in UTF-8, such as {"trace_id":"…","name":"thumbs","value":1}.`)
	case errors.Is(err, json.ErrUnknownName):
		o.refusal = httpapi.BadRequest(fmt.Sprintf("A score has no field %.40q. It has id, trace_id, step_id, conversation_id, name, value, category, comment and time.",
			semantic.JSONPointer.LastToken()))
	case semantic.JSONPointer == "/time":
		o.refusal = httpapi.BadRequest("time must be such as 2026-06-05T12:00:00Z, with a zone.")
	default:
		o.refusal = httpapi.BadRequest(fmt.Sprintf("%.40s has the wrong type, or is out of range.", semantic.JSONPointer[1:]))
	}
	return o
}
