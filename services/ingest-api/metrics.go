package ingestapi

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
)

type metrics struct {
	received, accepted, rejected, duplicates prometheus.Counter
	byType, verified, unverified, limited    *prometheus.CounterVec
}

func newMetrics(reg prometheus.Registerer, working *httpapi.Budget, bodies httpapi.Spooler) *metrics {
	factory := promauto.With(reg)
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	labelled := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "aep_ingest_inflight_bytes", Help: "Bytes of requests that are being worked on."},
		func() float64 { return float64(working.Used()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "aep_ingest_body_bytes", Help: "Bytes of bodies that are arriving or waiting, in memory and in temporary files."},
		func() float64 { return float64(bodies.Memory.Used() + bodies.Disk.Used()) })
	return &metrics{
		received:   counter("aep_events_received_total", "Events that were accepted, rejected or found to be duplicates."),
		accepted:   counter("aep_events_accepted_total", "New events that Kafka acknowledged."),
		rejected:   counter("aep_events_rejected_total", "Events refused for their content or signature."),
		duplicates: counter("aep_events_duplicates_total", "Events answered as duplicates."),
		byType:     labelled("aep_events_by_type_total", "Accepted events by type.", "type"),
		limited:    labelled("aep_events_limited_total", "Events refused for a limit of their project.", "limit"),
		verified:   labelled("aep_signature_verifications_total", "Signatures that verified.", "form", "marked"),
		unverified: labelled("aep_signature_verifications_rejected_total", "Signatures that did not verify.", "marked"),
	}
}

func (m *metrics) count(outcomes []outcome) {
	received := len(outcomes)
	accepted := map[aep.Type]float64{}
	for i := range outcomes {
		o := &outcomes[i]
		switch {
		case o.overLimit != nil:
			received--
			m.limited.WithLabelValues(o.overLimit.limit).Inc()
		case o.reason != "":
			m.rejected.Inc()
		case o.verdict.Duplicate:
			m.duplicates.Inc()
		default:
			accepted[o.record.Type]++
		}
		switch o.signature {
		case ingeststats.SignaturesVerified:
			m.verified.WithLabelValues("v2", "true").Inc()
		case ingeststats.SignaturesRefusedMarked:
			m.unverified.WithLabelValues("true").Inc()
		case ingeststats.SignaturesRefusedUnmarked:
			m.unverified.WithLabelValues("false").Inc()
		}
	}
	m.received.Add(float64(received))
	for eventType, n := range accepted {
		m.accepted.Add(n)
		m.byType.WithLabelValues(string(eventType)).Add(n)
	}
}
