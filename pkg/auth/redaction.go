package auth

import (
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// Redaction is the rules for a key's events.
type Redaction struct {
	// Redactor is nil if this release cannot apply the rules. Events must then be refused.
	*redact.Redactor
	source string
}

// RulesOf returns the rules of all a tenant's projects.
func (r *Keyring) RulesOf(tenant string) (all []*Redaction) {
	for sender, rules := range r.current.Load().rules {
		if sender.Tenant == tenant {
			all = append(all, rules)
		}
	}
	return all
}

// compileRules keeps from old what has not changed.
func (r *Keyring) compileRules(stored map[settings.Sender]string, old map[settings.Sender]*Redaction) map[settings.Sender]*Redaction {
	compiled := make(map[settings.Sender]*Redaction, len(stored))
	for sender, source := range stored {
		if known := old[sender]; known != nil && known.source == source {
			compiled[sender] = known
			continue
		}
		compiled[sender] = &Redaction{source: source}
		// A member that a later release added would be a rule that is skipped.
		var rules redact.Rules
		err := json.Unmarshal([]byte(source), &rules, json.RejectUnknownMembers(true))
		if err == nil {
			compiled[sender].Redactor, err = redact.Compile(rules)
		}
		if err != nil { // it is not logged, since a pattern can spell a secret
			r.log.Error("cannot apply a project's redaction rules, so its events will get 503; set them again", "project", sender.Project, "tenant", sender.Tenant)
		}
	}
	return compiled
}
