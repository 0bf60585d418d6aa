// Package digest owns what is derived from a whole workflow: its agents, its
// conversation, its tokens counted once, and its share of the hourly rollups.
//
// A digest is a pure function of the workflow's events. The store keeps it, and
// makes it anew whenever they change, so nothing here deals with order of
// arrival, resends or deletion.
package digest

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// SliceEvents bounds memory. A larger workflow is digested in slices of time, and
// events in different slices are not related to each other.
const SliceEvents = 100_000

// parts each add something to a digest. They are called once for each slice.
var parts = []func(*Digest, *run.Run){
	(*Digest).addAgents,
	(*Digest).addConversation,
	(*Digest).addWorkloads,
	(*Digest).addActivity,
	(*Digest).addTerms,
}

// Digest is what is derived from a workflow. Fields with a JSON name are stored
// for reads of one workflow; the rest are for the store's other tables.
type Digest struct {
	Conversation string `json:"conversation,omitempty"`
	// Sessions has the sessions with anything to say, by id.
	Sessions map[string]*Session `json:"sessions,omitempty"`
	// Agents are in order of their start, within each slice.
	Agents []Agent `json:"agents,omitempty"`

	// Rollup is the workflow's share of the rollups.
	Rollup rollup.Rollup `json:"-"`
	// Tags are what the workflow can be listed by.
	Tags []Tag `json:"-"`
	// Terms tell a search whether to look in the workflow.
	Terms Terms `json:"-"`
	// Activity is for the lists of analytics.
	Activity Activity `json:"-"`
}

// Session is what a session has in a workflow outside of any agent.
type Session struct {
	Usage usage.Tally `json:"usage,omitempty"`
	// Orphans counts the spans, those of agents too, whose parent has not arrived.
	Orphans int64 `json:"orphans,omitzero"`
}

// Tag is a name with a value or two.
type Tag struct{ Name, Value, Detail string }

// ConversationTag is on the workflows of a conversation.
func ConversationTag(id string) Tag { return Tag{Name: "conversation", Value: id} }

// Add takes in a workflow, or its next slice.
func (d *Digest) Add(t *run.Run) {
	if d.Rollup == nil {
		d.Rollup = rollup.Rollup{}
	}
	for _, part := range parts {
		part(d, t)
	}
}

// AddForOneRead is Add for only the fields that have a JSON name, which takes far less memory.
func (d *Digest) AddForOneRead(t *run.Run) {
	d.addAgents(t)
	d.addConversation(t)
}

// Usage is that of the whole workflow.
func (d *Digest) Usage() (total usage.Tally) {
	for _, session := range d.Sessions {
		total.Add(session.Usage...)
	}
	for _, agent := range d.Agents {
		total.Add(agent.Usage...)
	}
	return total
}

// SessionUsage is what one session, with its agents, used in the workflow.
func (d *Digest) SessionUsage(id string) (total usage.Tally) {
	if session := d.Sessions[id]; session != nil {
		total.Add(session.Usage...)
	}
	for _, agent := range d.Agents {
		if agent.Session == id {
			total.Add(agent.Usage...)
		}
	}
	return total
}

func (d *Digest) session(id string) *Session {
	if d.Sessions == nil {
		d.Sessions = map[string]*Session{}
	}
	if d.Sessions[id] == nil {
		d.Sessions[id] = &Session{}
	}
	return d.Sessions[id]
}

func (d *Digest) addConversation(t *run.Run) {
	if d.Conversation != "" {
		return
	}
	d.Conversation = t.Summary().Conversation
	if d.Conversation != "" {
		d.Tags = append(d.Tags, ConversationTag(d.Conversation))
	}
}
