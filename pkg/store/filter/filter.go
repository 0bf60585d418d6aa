// Package filter owns what an aep.Filter means: its rules, and the form in which summaries are tested against it.
package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

// Filter chooses runs. The zero value chooses all.
type Filter struct {
	Status                     run.Status
	Source, User, Conversation string
	// Tags and Scores must all be there.
	Tags   []digest.Tag
	Scores []Score
}

// The tags that a run has by its summary. The rest are its digest's.
const (
	TagName        = "name"
	TagEnvironment = "environment"
	TagRelease     = "release"
	TagTag         = "tag"
)

// MaxRepeats bounds the tags and the scores of a filter, each of which adds to the work for every run.
const MaxRepeats = 10

// Of checks a filter. An error is a sentence for whoever wrote it, without its full stop.
func Of(given aep.Filter) (Filter, error) {
	if err := check(&given); err != nil {
		return Filter{}, err
	}
	f := Filter{Status: run.Status(given.Status), Source: given.Source, User: given.UserID, Conversation: given.ConversationID}
	for _, tag := range [...][2]string{
		{TagName, given.Name}, {TagEnvironment, given.Environment}, {TagRelease, given.Release},
		{digest.TagAgent, given.Agent}, {digest.TagModel, given.Model}, {digest.TagTool, given.Tool}, {digest.TagOperation, given.Operation},
		{digest.TagFailure, given.Failure}, {digest.TagPolicy, given.Policy}, {digest.TagAction, given.ActionBlocked}, {digest.TagBlockedAgent, given.BlockedSource},
	} {
		f.Tags = withTag(f.Tags, tag[0], tag[1])
	}
	for _, tag := range given.Tags {
		f.Tags = withTag(f.Tags, TagTag, tag)
	}
	if given.Blocked {
		f.Tags = withTag(f.Tags, digest.TagBlocked, "true")
	}
	if given.LogicID != "" {
		f.Tags = append(f.Tags, digest.WorkloadTag(given.LogicID, given.DeploymentID))
	}
	for _, text := range given.Scores {
		score, err := parseScore(text)
		if err != nil {
			return Filter{}, err
		}
		f.Scores = append(f.Scores, score)
	}
	return f, nil
}

func check(given *aep.Filter) error {
	if given.Status != "" && !slices.Contains(run.Statuses, run.Status(given.Status)) {
		return errors.New("status must be one of running, stalled, waiting, completed, failed")
	}
	if given.DeploymentID != "" && given.LogicID == "" {
		return errors.New("deployment_id needs logic_id")
	}
	query := given.Query()
	for field := range given.Fields() {
		if len(query[field.Name]) > MaxRepeats {
			return fmt.Errorf("%s may be given at most %d times", field.Name, MaxRepeats)
		}
		for _, text := range query[field.Name] {
			if len(text) > aep.MaxIDBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
				return fmt.Errorf("%s must be at most %d bytes of UTF-8, with no NUL", field.Name, aep.MaxIDBytes)
			}
		}
	}
	return nil
}

func withTag(tags []digest.Tag, name, value string) []digest.Tag {
	if value == "" {
		return tags
	}
	return append(tags, digest.TagOf(name, value))
}

// WithTagsOf adds the tags that a run has by its summary.
func WithTagsOf(tags []digest.Tag, s *run.Summary) []digest.Tag {
	tags = withTag(withTag(withTag(tags, TagName, s.Name), TagEnvironment, s.Environment), TagRelease, s.Release)
	for _, tag := range s.Tags {
		tags = withTag(tags, TagTag, tag)
	}
	return tags
}

// IsZero reports whether the filter chooses every run.
func (f Filter) IsZero() bool {
	return f.Status == "" && f.Source == "" && f.User == "" && f.Conversation == "" && len(f.Tags) == 0 && len(f.Scores) == 0
}

// Take returns the value that the filter wants of a tag, or "", and the filter without that.
func (f Filter) Take(name string) (value string, rest Filter) {
	at := slices.IndexFunc(f.Tags, func(tag digest.Tag) bool { return tag.Name == name })
	if at < 0 {
		return "", f
	}
	value = f.Tags[at].Value
	f.Tags = slices.Delete(slices.Clone(f.Tags), at, at+1)
	return value, f
}
