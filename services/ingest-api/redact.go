package ingestapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
)

// redact applies the rules of the key's project to an event that has been admitted.
func (o *outcome) redact(key *auth.Key, aliases ...redact.Alias) error {
	switch {
	case key.Redaction == nil:
		return nil
	case key.Redaction.Redactor == nil:
		return rulesUnusable()
	case o.reason != "":
		return nil
	}
	redacted, err := key.Redaction.Event(o.record.JSON, aliases...)
	if err != nil {
		o.reason, o.detail = ingeststats.TooLarge, fmt.Sprintf("With the note of what was redacted, the event is over the limit of %d bytes.", aep.MaxEventBytes)
	} else if redacted != nil {
		o.record.JSON = redacted
	}
	return nil
}

func rulesUnusable() error {
	return httpapi.Unavailable("This server cannot apply the project's redaction rules, and takes no event without them.", nil)
}

// redactScore shows the rules a score's texts as the fields comment and category of a payload.
func redactScore(score *aep.Score, rules *auth.Redaction) error {
	if rules.Redactor == nil {
		return rulesUnusable()
	}
	var event struct {
		Payload struct {
			Comment  string `json:"comment,omitzero"`
			Category string `json:"category,omitzero"`
		} `json:"payload"`
	}
	texts := &event.Payload
	category, isCategory := score.Value.(string)
	texts.Comment, texts.Category = score.Comment, cmp.Or(category, score.Category)
	data, err := json.Marshal(event)
	if err == nil {
		data, err = rules.Event(data)
	}
	if err != nil || data == nil {
		return err
	}
	// A rule may match a field's name too, and that field is then left out.
	texts.Comment, texts.Category = "", ""
	if err := json.Unmarshal(data, &event, httpapi.Lenient); err != nil {
		return err
	}
	// A mask can be longer than what it hides.
	score.Comment, score.Category = eventjson.Clip(texts.Comment, aep.MaxScoreCommentBytes), eventjson.Clip(texts.Category, aep.MaxScoreNameBytes)
	if isCategory {
		score.Value, score.Category = cmp.Or(score.Category, redact.Mask), ""
	}
	return nil
}

// withoutQuotes returns refused events as the log may show them under redaction.
// A problem can quote part of a secret, which no rule would recognise, so only
// problems that quote nothing are kept.
func withoutQuotes(refused []*outcome, rules *auth.Redaction) []*outcome {
	const withheld = "The project has redaction rules, so what quotes the event was told only to its sender."
	shown := make([]*outcome, len(refused))
	for i, o := range refused {
		o = new(*o)
		o.record.ID, o.record.SessionID = rules.Text(o.record.ID), rules.Text(o.record.SessionID)
		if !slices.Contains(aep.Types, o.record.Type) {
			o.record.Type = ""
		}
		problems := len(o.problems)
		o.problems = slices.DeleteFunc(slices.Clone(o.problems), func(problem string) bool {
			return !strings.HasPrefix(problem, "/ must have required property")
		})
		if len(o.problems) < problems || o.reason == ingeststats.SignatureInvalid {
			o.detail = withheld
		}
		shown[i] = o
	}
	return shown
}
