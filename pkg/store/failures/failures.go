// Package failures owns the reading of groups of failures: their figures, which it sums from the rollups, their
// examples, and whether someone has resolved or ignored them. Package groups says what belongs together.
package failures

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/groups"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Store reads and marks groups.
type Store struct {
	primary   *store.Store
	reports   *reports.Store
	summaries *summaries.Store
}

// New returns the groups of a database. Marks are kept in the primary, and reads may be its replica.
func New(primary, reads *store.Store) *Store {
	return &Store{primary, reports.New(reads), summaries.New(reads)}
}

// View chooses the failures that a group's figures count.
type View struct {
	// Tenant may be record.AllTenants.
	Tenant string
	Filter filter.Filter
	// Window is widened to whole hours.
	Window store.Window
}

// Listing chooses a page of the groups that have failures in view.
type Listing struct {
	View
	Kind    aep.FailureKind
	State   aep.FailureState
	BeganIn string
	Sort    aep.FailureSort
	After   *Position
	Limit   int
}

// Position is where a group stands in a list.
type Position struct {
	Value      int64
	ID, Tenant string
}

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(q.Value, p.Value), cmp.Compare(p.ID, q.ID), cmp.Compare(p.Tenant, q.Tenant))
}

func (l *Listing) position(g *aep.FailureGroup) Position {
	value := g.Count
	switch l.Sort {
	case aep.ByUsers:
		value = g.Users
	case aep.ByLastSeen:
		value = g.LastSeen.Unix()
	case aep.ByFirstSeen:
		value = g.FirstSeen.Unix()
	}
	return Position{value, g.ID, g.Tenant}
}

// Page is some of a list. States counts the groups that each state would have listed.
type Page struct {
	Groups []aep.FailureGroup
	States map[aep.FailureState]int
	// Next is nil on the last page.
	Next *Position
}

// List returns a page.
func (s *Store) List(ctx context.Context, l Listing) (Page, error) {
	page := Page{States: map[aep.FailureState]int{}}
	all, err := s.tally(ctx, l.View, l.Kind, "")
	if err != nil {
		return page, err
	}
	all = slices.DeleteFunc(all, func(t *tally) bool { return t.Count <= 0 || l.BeganIn != "" && t.BeganIn != l.BeganIn })
	span := spanOf(l.Window, all)
	for _, state := range aep.FailureStates {
		page.States[state] = 0
		for _, t := range all {
			if t.is(state) {
				page.States[state]++
			}
		}
	}
	all = slices.DeleteFunc(all, func(t *tally) bool {
		return !t.is(l.State) || l.After != nil && l.position(&t.FailureGroup).compare(*l.After) <= 0
	})
	slices.SortFunc(all, func(a, b *tally) int { return l.position(&a.FailureGroup).compare(l.position(&b.FailureGroup)) })
	if len(all) > l.Limit {
		all = all[:l.Limit]
		page.Next = new(l.position(&all[l.Limit-1].FailureGroup))
	}
	for _, t := range all {
		t.Examples, err = s.quickExamples(ctx, l.View, t)
		if err != nil {
			return page, err
		}
		t.Covered = l.Window.Widen(time.Hour).Covered()
		page.Groups = append(page.Groups, t.group(span))
	}
	return page, nil
}

// Get returns a group, even if it has no failure in view. The error may be store.ErrNotFound or a *summaries.AmbiguousError.
func (s *Store) Get(ctx context.Context, v View, id string) (aep.FailureGroup, error) {
	t, err := s.one(ctx, v, id)
	if err != nil {
		return aep.FailureGroup{}, err
	}
	t.Covered = v.Window.Widen(time.Hour).Covered()
	t.Examples, err = s.examplesWithErrors(ctx, v, t)
	return t.group(spanOf(v.Window, []*tally{t})), err
}

func (s *Store) one(ctx context.Context, v View, id string) (*tally, error) {
	kind := groups.KindOf(id)
	if kind == "" {
		return nil, store.ErrNotFound
	}
	found, err := s.tally(ctx, v, kind, id)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, store.ErrNotFound
	case len(found) > 1:
		tenants := store.Column(found, func(t *tally) string { return t.Tenant })
		slices.Sort(tenants)
		return nil, &summaries.AmbiguousError{Tenants: tenants}
	}
	return found[0], nil
}

// News is an open group that has begun, or else has come back, at a time.
type News struct {
	aep.FailureGroup
	At time.Time
	// Provisional says that all its failures in view wait for a span above them, which may move them to another group.
	Provisional bool
}

// NewsSince returns the groups that have begun or come back since a time, to the second, and have a
// failure in that hour or later that passes a filter. The oldest comes first, and none has examples.
func (s *Store) NewsSince(ctx context.Context, tenant string, kind aep.FailureKind, f filter.Filter, since time.Time) (news []News, err error) {
	window := store.Window{Since: since.Truncate(time.Second), Until: store.AllTime.Until}
	all, err := s.tally(ctx, View{tenant, f, window}, kind, "")
	for _, t := range all {
		if at := cmp.Or(t.ReturnedAt, t.FirstSeen); t.Count > 0 && t.is(aep.FailureOpen) && window.Has(at) {
			news = append(news, News{t.group(spanOf(window, nil)), at, t.provisional == t.Count})
		}
	}
	slices.SortFunc(news, func(a, b News) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	return news, err
}
