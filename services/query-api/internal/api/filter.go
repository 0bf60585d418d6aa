package api

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Filter reads the parameters that choose runs, but for those that the route gives a meaning of its own.
func (p *Params) Filter(except ...string) filter.Filter {
	return p.CheckFilter(p.GivenFilter(except...))
}

// GivenFilter is Filter before CheckFilter.
func (p *Params) GivenFilter(except ...string) aep.Filter {
	query := p.Context.Request.URL.Query()
	for _, name := range except {
		delete(query, name)
	}
	given, err := aep.ParseFilter(query)
	if err != nil {
		p.Refuse("%s.", err)
	}
	return given
}

// CheckFilter is Filter for one that came in a body.
func (p *Params) CheckFilter(given aep.Filter) filter.Filter {
	f, err := filter.Of(given)
	if err != nil {
		p.Refuse("%s.", err)
	}
	return f
}

// Choice is the runs in view that pass the filter and started in the window.
func (p *Params) Choice() summaries.Choice {
	return summaries.Choice{Tenant: p.Tenant, Filter: p.Filter(), Started: p.Window()}
}
