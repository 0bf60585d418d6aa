//go:build deploy

package deploy_test

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// destination is an address, or else a pod of the release, and a TCP port. Nothing connects to it.
type destination struct {
	address, component string
	port               int64
}

// inPlaceFor reports whether Helm has applied an object by the time that a workload runs.
func inPlaceFor(object, workload gjson.Result) bool {
	const hook, weight = `metadata.annotations.helm\.sh/hook`, `metadata.annotations.helm\.sh/hook-weight`
	if object.Get(hook).Exists() {
		return object.Get(hook).Str == workload.Get(hook).Str && object.Get(weight).Int() < workload.Get(weight).Int()
	}
	return workload.Get(hook).Str != "pre-install,pre-upgrade"
}

func selects(selector gjson.Result, component string) bool {
	return slices.Contains(apitest.Texts(selector.Get("matchExpressions.0.values")), component)
}

// allows reads the policies as a cluster would in a namespace that denies all other egress.
func (all objects) allows(workload gjson.Result, to destination) bool {
	component := podOf(workload).Get(`metadata.labels.app\.kubernetes\.io/component`).Str
	within := func(cidr gjson.Result) bool {
		return to.address != "" && netip.MustParsePrefix(cidr.Str).Contains(netip.MustParseAddr(to.address))
	}
	isPeer := func(peer gjson.Result) bool {
		if block := peer.Get("ipBlock"); block.Exists() {
			return within(block.Get("cidr")) && !slices.ContainsFunc(block.Get("except").Array(), within)
		}
		return selects(peer.Get("podSelector"), to.component)
	}
	isPort := func(port gjson.Result) bool {
		return port.Get("port").Int() == to.port && port.Get("protocol").Str != "UDP"
	}
	for _, policy := range all.of("NetworkPolicy") {
		if !selects(policy.Get("spec.podSelector"), component) || !inPlaceFor(policy, workload) {
			continue
		}
		for _, rule := range policy.Get("spec.egress").Array() {
			peers := rule.Get("to").Array()
			if slices.ContainsFunc(rule.Get("ports").Array(), isPort) && (len(peers) == 0 || slices.ContainsFunc(peers, isPeer)) {
				return true
			}
		}
	}
	return false
}

func TestEachPodReachesWhatItNeedsAndNoMore(t *testing.T) {
	servers := []string{"aep-ingest-api", "aep-consumer", "aep-query-api", "aep-migrate"}
	aep := append(slices.Clone(servers), "aep-relay", "aep-prune")
	const public, backend, cloud, podIdentity = "203.0.113.1", "10.1.0.1", "10.2.0.1", "169.254.170.23"
	for name, scenario := range map[string]struct {
		values    []string
		reachedBy map[destination][]string
	}{
		"defaults": {[]string{"--set", "image.repository=aep,kafka.brokers={kafka:9092},relay.enabled=true"}, map[destination][]string{
			{address: backend, port: 53}:          append(slices.Clone(aep), "aep-test"),
			{address: backend, port: 5432}:        aep,
			{address: public, port: 443}:          {"aep-consumer", "aep-prune"},
			{address: cloud, port: 443}:           {"aep-prune"},
			{address: podIdentity, port: 80}:      {"aep-prune"},
			{address: cloud, port: 80}:            nil,
			{component: "ingest-api", port: 8787}: {"aep-relay", "aep-test"},
			{component: "query-api", port: 8787}:  {"aep-test"},
		}},
		"OAuth and a store of one's own": {everything, map[destination][]string{
			{address: backend, port: 9096}:   aep,
			{address: public, port: 9096}:    nil,
			{address: cloud, port: 9443}:     servers,
			{address: cloud, port: 9000}:     {"aep-prune"},
			{address: public, port: 9000}:    nil,
			{address: cloud, port: 8333}:     usersOfBlocks,
			{address: public, port: 8333}:    nil,
			{address: podIdentity, port: 80}: {"aep-prune"},
			{address: public, port: 8443}:    aep,
		}},
		"a bucket of AWS's, by a role": {slices.Concat(trial, []string{"--set", "blocksS3.bucket=events"}), map[destination][]string{
			{address: cloud, port: 443}:      usersOfBlocks,
			{address: podIdentity, port: 80}: usersOfBlocks,
		}},
		"MSK": {msk, map[destination][]string{
			{address: backend, port: 9098}:   aep,
			{address: cloud, port: 443}:      append(slices.Clone(servers), "aep-prune"),
			{address: podIdentity, port: 80}: append(slices.Clone(servers), "aep-prune"),
		}},
		"closed": {slices.Concat(trial, []string{"--set", "networkPolicy.webhooks=false,networkPolicy.archives=false"}), map[destination][]string{
			{component: "postgres", port: 5432}: append(slices.Clone(servers), "aep-prune"),
			{address: public, port: 443}:        nil,
		}},
	} {
		all := render(t, scenario.values)
		for to, want := range scenario.reachedBy {
			var got []string
			for _, workload := range all.of("Deployment", "Job", "CronJob", "Pod") {
				if all.allows(workload, to) {
					got = append(got, nameOf(workload))
				}
			}
			assert.ElementsMatch(t, want, got, "%s: who reaches %v", name, to)
		}
	}
}
