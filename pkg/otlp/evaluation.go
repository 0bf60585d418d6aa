package otlp

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// evaluationResult is the name of a log record, or of an event of a span, that judges that span.
const evaluationResult = "gen_ai.evaluation.result"

func (s *span) mayEvaluate() bool {
	return s.hasEvents && bytes.Contains(s.raw, []byte(evaluationResult))
}

// Scores returns those that an event gives, each with an id that a resend has too. stored is its JSON after any
// redaction. alone says that the event is nothing but its score. One that failed, or names no run, gives none.
func (e *Event) Scores(stored []byte) (scores []aep.Score, alone bool) {
	if !e.mayEvaluate {
		return nil, false
	}
	payload := scan.Of(stored).Get("payload")
	if log := payload.Get("log"); log.IsObject() {
		score, ok := e.scoreOf(e.ID, log, log)
		if !ok {
			return nil, false
		}
		return []aep.Score{score}, true
	}
	span, place := payload.Get("span"), 0
	for event := range span.Get("events").Items {
		place++
		if event.Get("name").Str() != evaluationResult {
			continue
		}
		if score, ok := e.scoreOf(fmt.Sprint(strings.TrimSuffix(e.ID, unfinishedSuffix), "-", place), span, event); ok {
			scores = append(scores, score)
		}
	}
	return scores, false
}

// scoreOf reads a result. judged has the ids of its trace and span.
func (e *Event) scoreOf(id string, judged, result scan.Value) (score aep.Score, ok bool) {
	text := func(name string) string { return result.Get("attributes", name).Str() }
	score = aep.Score{ID: id, Name: text("gen_ai.evaluation.name"), Time: e.Time}
	if at, err := aep.ParseTime(result.Get("time").Str()); err == nil {
		score.Time = at
	}
	if judged.Get("trace_id").IsString() {
		score.TraceID, score.StepID = e.TraceID, judged.Get("span_id").Str()
	} else {
		score.ConversationID = text("gen_ai.conversation.id")
	}
	label, value := text("gen_ai.evaluation.score.label"), result.Get("attributes", "gen_ai.evaluation.score.value")
	switch number, isNumber := value.Number(); {
	case isNumber:
		score.Value, score.Category = number, label
	case value == "true" || value == "false":
		score.Value, score.Category = value == "true", label
	default:
		score.Value = label
	}
	score.Comment = eventjson.Clip(strings.ReplaceAll(text("gen_ai.evaluation.explanation"), "\x00", ""), aep.MaxScoreCommentBytes)
	return score, score.Validate() == nil
}
