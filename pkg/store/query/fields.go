package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// source is what a query can be of.
type source struct {
	name     string
	fields   []field
	measures []measure
	read     func(*reading, context.Context) error
}

// subject is what is being counted: a run, or something of a run's.
type subject struct {
	// run has only the parts that the plan needs.
	run *summaries.Summary
	// some has the value, among the several that the run may have, for which it is being counted.
	some                                 [splits]string
	name, kind, status, operation, label string
	policy, action, blockedSource        string
}

// split is a field of which a run may have several values. It then counts for each.
type split int

const (
	byTag split = iota + 1
	byAgent
	byModel
	byTool
	// byFailure has a group's id, a NUL and its message.
	byFailure
	splits
)

type field struct {
	name  string
	value func(*subject) string
	// part is where a run's row has it, if it does.
	part summaries.Part
	// summed says that the rollups have it.
	summed bool
	split  split
}

func splitField(name string, by split, summed bool) field {
	return field{name: name, value: func(s *subject) string { return s.some[by] }, split: by, summed: summed}
}

func ownField(name string, value func(*subject) string) field {
	return field{name: name, value: value, summed: true}
}

func failureFields(summed bool) []field {
	return []field{
		{name: "failure", split: byFailure, summed: summed, value: func(s *subject) string {
			id, _, _ := strings.Cut(s.some[byFailure], "\x00")
			return id
		}},
		{name: "failure_message", split: byFailure, summed: summed, value: func(s *subject) string {
			_, message, _ := strings.Cut(s.some[byFailure], "\x00")
			return message
		}},
	}
}

// userField has no group for the runs without a user, which the index of users lacks.
const userField = "user_id"

// runFields are those of a run's summary. Where something of a run's is counted, name and status are its own, and the run's have a prefix.
func runFields(prefix string) []field {
	return []field{
		{name: prefix + "name", part: summaries.PartName, summed: prefix == "", value: func(s *subject) string { return s.run.Reading.Name }},
		{name: prefix + "status", part: summaries.PartStatus, summed: prefix == "", value: func(s *subject) string { return string(s.run.Reading.Status) }},
		{name: "environment", part: summaries.PartEnvironment, summed: true, value: func(s *subject) string { return s.run.Reading.Environment }},
		{name: "release", part: summaries.PartRelease, summed: true, value: func(s *subject) string { return s.run.Reading.Release }},
		{name: userField, part: summaries.PartUser, value: func(s *subject) string { return s.run.Reading.User }},
		{name: "conversation_id", part: summaries.PartConversation, value: func(s *subject) string { return s.run.Reading.Conversation }},
		{name: "tag", part: summaries.PartTags, split: byTag, value: func(s *subject) string { return s.some[byTag] }},
		{name: "source", part: summaries.PartSource, value: func(s *subject) string { return s.run.Source }},
		{name: "trace_id", part: summaries.PartID, value: func(s *subject) string { return s.run.TraceID }},
		{name: "tenant_id", part: summaries.PartTenant, summed: true, value: func(s *subject) string { return s.run.Tenant }},
	}
}

var (
	// doneInRun are the fields that a run has by its share.
	doneInRun = append([]field{splitField("agent", byAgent, false), splitField("model", byModel, false), splitField("tool", byTool, false)}, failureFields(false)...)
	ownName   = ownField("name", func(s *subject) string { return s.name })

	workflows = &source{
		name: "workflows", read: (*reading).readWorkflows,
		fields:   slices.Concat(runFields(""), doneInRun),
		measures: slices.Concat(countMeasures, []measure{eventCount}, usageMeasures, latencyMeasures),
	}
	steps = &source{
		name: "steps", read: (*reading).readSteps,
		fields: slices.Concat([]field{
			ownName, ownField("kind", func(s *subject) string { return s.kind }), ownField("status", func(s *subject) string { return s.status }),
			splitField("agent", byAgent, true), splitField("model", byModel, true), splitField("tool", byTool, true),
			ownField("operation", func(s *subject) string { return s.operation }),
		}, failureFields(true), runFields("workflow_")),
		measures: slices.Concat(countMeasures, usageMeasures, latencyMeasures),
	}
	scored = &source{
		name: "scores", read: (*reading).readScores,
		fields:   slices.Concat([]field{ownName, ownField("label", func(s *subject) string { return s.label })}, runFields("workflow_"), doneInRun),
		measures: scoreMeasures,
	}
	blocks = &source{
		name: "blocks", read: (*reading).readBlocks,
		fields: slices.Concat([]field{
			ownField("policy", func(s *subject) string { return s.policy }), ownField("action_blocked", func(s *subject) string { return s.action }),
			ownField("blocked_source", func(s *subject) string { return s.blockedSource }),
		}, runFields("workflow_")),
		measures: []measure{count},
	}

	sources = map[string]*source{"workflows": workflows, "runs": workflows, "steps": steps, "scores": scored, "blocks": blocks}
)

// fieldAliases are the names that other replies and the command line have for the same.
var fieldAliases = map[string]string{
	"user": "user_id", "conversation": "conversation_id", "tenant": "tenant_id", "tags": "tag", "op_type": "operation", "category": "label",
}

func (s *source) field(member, name string) (field, error) {
	at := slices.IndexFunc(s.fields, func(f field) bool { return f.name == cmp.Or(fieldAliases[name], name) })
	if at < 0 {
		known := store.Column(s.fields, func(f field) string { return f.name })
		return field{}, fmt.Errorf("%s has %.40q, which is no field of %s; those are %s", member, name, s.name, strings.Join(known, ", "))
	}
	return s.fields[at], nil
}
