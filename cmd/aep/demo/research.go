package demo

import (
	"errors"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// research is an orchestrator with sub-agents two deep, one of which fails and is tried again.
func research(a *agent) {
	city := pick(a, "Lisbon", "Rotterdam", "Lyon")
	a.user = "fleet-planning"
	question := "Should our " + city + " depot switch to electric vans?"

	a.task(question, func() any {
		a.ask(sonnet, 1800, "Plan the research for: "+question,
			"1. Find van prices, range and grants. 2. Work out our routes' cost from fleet data. Run those together, then write a one-page brief.")
		a.emit(aep.MemoryWrite, object{"key": "plan", "value": []string{"market", "costs", "brief"}})
		a.together(
			func() {
				a.handoff("web-researcher", "Find van prices, range and grants", func(sub *agent) any { return market(sub, city) })
			},
			func() {
				const task = "Work out the cost of our routes"
				a.handoff("data-analyst", task, costsOfAllDepots)
				a.emit(aep.TaskUpdated, object{"status": "The analysis timed out; retrying with one depot", "attempt": 2})
				a.wait(1000)
				a.handoff("data-analyst", task+" (attempt 2)", func(sub *agent) any { return costs(sub, city) })
			},
		)
		a.emit(aep.TaskUpdated, object{"status": "Findings are in; writing the brief", "progress": 0.75})
		a.handoff("writer", "Write a one-page brief", func(sub *agent) any { return brief(sub, city) })
		return "Yes, for 31 of 38 vans; it pays back in 3.4 years"
	})
}

func market(a *agent, city string) any {
	a.tool("web.search", object{"query": "electric delivery van price real-world range fleet grants " + city}, 1100, []object{
		{"title": "Electric vans tested with a full load", "url": "https://fleet-review.example/vans"},
		{"title": "Grants for zero-emission fleets", "url": "https://mobility.example/grants"},
	})
	a.together(
		func() {
			a.tool("web.fetch", object{"url": "https://fleet-review.example/vans"}, 1500, object{"status": 200, "words": a.about(3400)})
		},
		func() {
			a.tool("web.fetch", object{"url": "https://mobility.example/grants"}, 800, object{"status": 200, "words": a.about(1200)})
		},
	)
	const findings = "A mid-size electric van costs about €14,000 more than a diesel and covers 260 km loaded. A grant pays €5,000 a van."
	a.ask(mini, 7400, "Extract prices, range and grants from these pages.", findings)
	a.handoff("fact-checker", "Check the range and the grant", func(a *agent) any {
		a.tool("web.search", object{"query": "electric van loaded range in winter, independent test"}, 950, []object{
			{"title": "Cold weather cuts van range by a fifth", "url": "https://transport-lab.example/winter"},
		})
		a.ask(mini, 3100, "Do independent sources support this? "+findings, "The grant is confirmed. 260 km is a summer figure; plan on 205 km in winter.")
		return object{"confirmed": 1, "corrected": 1}
	})
	return object{"price_gap_eur": 14000, "grant_eur": 5000, "winter_range_km": 205}
}

var errWarehouse = errors.New("the query ran past the warehouse's time limit")

func costsOfAllDepots(a *agent) any {
	a.tool("warehouse.query", object{"sql": "SELECT van_id, day, sum(km) FROM trips GROUP BY 1, 2"}, 4000, errWarehouse)
	a.emit(aep.ErrorRaised, object{"error": errWarehouse.Error(), "code": "QUERY_TIMEOUT", "retryable": true})
	return errWarehouse
}

func costs(a *agent, city string) any {
	a.tool("warehouse.query", object{"sql": "SELECT van_id, day, sum(km) FROM trips WHERE depot = :depot GROUP BY 1, 2", "depot": city}, 1700, object{"rows": a.about(11000), "vans": 38})
	result := object{"vans_under_200_km_a_day": 31, "saving_eur_per_van_year": 2650}
	a.tool("python.run", object{"script": "running_costs.py", "diesel_eur_per_litre": 1.68, "power_eur_per_kwh": 0.19}, 1300, result)
	return result
}

func brief(a *agent, city string) any {
	a.emit(aep.MemoryRead, object{"key": "style/briefs", "value": "One page. The recommendation comes first."})
	a.ask(sonnet, 6800, "Write a one-page brief from these findings.",
		"Switch 31 of the depot's 38 vans. They stay under 200 km a day, within even the winter range of 205 km. After the grant each costs €9,000 more "+
			"and saves €2,650 a year, so it pays back in 3.4 years. Keep diesel for the seven long routes, and look again in two years.")
	title := "Electric vans for the " + city + " depot"
	a.tool("docs.create", object{"title": title, "folder": "Strategy/Fleet"}, 650, object{"url": "https://docs.example/d/" + a.round.id("", 8)})
	return "Published: " + title
}
