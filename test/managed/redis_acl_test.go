//go:build docker

package managed

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// documentedACL returns the rules that the manual gives, and those that it adds in a row of its table.
func documentedACL(t *testing.T, row string) (rules, added []string) {
	manual, err := os.ReadFile("../../docs/operations.md")
	require.NoError(t, err)
	find := func(pattern string) []string {
		found := regexp.MustCompile(pattern).FindSubmatch(manual)
		require.NotNil(t, found, pattern)
		return strings.Fields(strings.ReplaceAll(string(found[1]), `\|`, "|"))
	}
	return find(`ACL SETUSER aep (.*)`), find(`\| ` + row + " \\| `(.*)`")
}

// aclRig is a pod of each role, signed in to Redis as the user aep.
type aclRig struct {
	rig.Deployment
	nodes []*redis.Client
	api   *apitest.Server
	relay string
}

func (r *aclRig) setUser(t *testing.T, rules ...string) {
	for _, node := range r.nodes {
		require.NoError(t, node.ACLSetUser(t.Context(), "aep", rules...).Err())
	}
}

func startWithACL(t *testing.T, database string, rules []string, parts ...rig.Part) *aclRig {
	backends, err := rig.StartBackends(t.Context(), parts...)
	require.NoError(t, err)
	r := &aclRig{Deployment: rig.Deployment{Backends: backends}}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.Logs())
		}
		assert.NoError(t, r.Stop())
	})
	r.nodes = connect(t, backends.RedisNodes)
	r.setUser(t, rules...)
	env := append(backends.Env(), "REDIS_URL=redis://aep:PASSWORD@"+r.nodes[0].Options().Addr+database,
		"ADMIN_TOKEN=admin", "DASHBOARD_TOKEN=dashboard", "SECRETS_KEY="+strings.Repeat("k", 32))
	urls := map[rig.Role]string{}
	for _, role := range []rig.Role{rig.RoleIngest, rig.RoleConsumer, rig.RoleQuery, rig.RoleRelay} {
		pod, err := r.NewPod(role, env...)
		require.NoError(t, err)
		require.NoError(t, pod.Start(t.Context()))
		urls[role] = pod.URL
	}
	r.relay = urls[rig.RoleRelay]
	r.api, err = apitest.Connect(rig.Target{
		Ingest: []string{urls[rig.RoleIngest]}, Query: []string{urls[rig.RoleQuery]}, AdminToken: "admin", DashboardToken: "dashboard",
	})
	require.NoError(t, err)
	return r
}

// awaitHealth returns the last reply.
func (r *aclRig) awaitHealth(t *testing.T, status int) (reply apitest.Reply) {
	t.Helper()
	for _, role := range []rig.Role{rig.RoleIngest, rig.RoleConsumer, rig.RoleQuery} {
		pod := r.api.Client(t, "").At(r.Pods(role)[0].URL).Once()
		reply = apitest.Await(t, func() apitest.Reply { return pod.Get("/health") }, func(r apitest.Reply) bool { return r.Status == status })
	}
	return reply
}

// useEverything does each thing that the server needs Redis for.
func (r *aclRig) useEverything(t *testing.T) {
	awaitFullService(t, r.api)
	key, _ := r.api.NewProject(t, apitest.Object{"eventQuota": 2, "eventsPerSecond": 100})

	own, everyones := key.Stream("/stream"), r.api.Dashboard(t).Stream("/stream")
	key.Send(apitest.NewEvent("small"), apitest.NewEvent("large").With("payload", apitest.Object{"text": strings.Repeat("x", 500_000)}))
	assert.Equal(t, []string{"small", "large"}, own.EventIDs(2))
	assert.Equal(t, []string{"small", "large"}, everyones.EventIDs(2))
	key.Post("/events", apitest.NewEvent("past the quota")).Expect(http.StatusTooManyRequests)
	key.Post("/events", apitest.NewEvent("invalid").Without("payload")).Expect(http.StatusBadRequest)
	assert.Equal(t, key.Tenant, everyones.Expect("rejection.received").Text("tenant_id"))
	assert.Equal(t, 1, key.Read("/rejections").Int("rejections.#"))

	r.api.Erase(t, apitest.Object{"tenantId": key.Tenant, "sessionId": "ses"})
	key.Send(apitest.NewEvent("small"))

	_, _, err := agentpair.Client{Identity: agentpair.NewIdentity(nil), RelayURL: r.relay}.Pull(t.Context(), 0)
	require.NoError(t, err)
	r.awaitHealth(t, http.StatusOK)
}

// assertNothingRefused allows for the client's attempts to name itself, whose failure it ignores.
func (r *aclRig) assertNothingRefused(t *testing.T) {
	for _, node := range r.nodes {
		refusals, err := node.ACLLog(t.Context(), 100).Result()
		require.NoError(t, err)
		for _, refusal := range refusals {
			assert.True(t, strings.HasPrefix(refusal.Object, "client|"), "Redis refused the %s %s", refusal.Reason, refusal.Object)
		}
	}
}

func TestRedisACL(t *testing.T) {
	rules, added := documentedACL(t, "A database other than 0")
	rules = append(rules, added...)
	r := startWithACL(t, "/1", append(slices.Clone(rules), "resetchannels"))

	t.Run("a user without channels is told so, and the rest works", func(t *testing.T) {
		for _, role := range []rig.Role{rig.RoleIngest, rig.RoleConsumer, rig.RoleQuery} {
			apitest.Eventually(t, "the remedy in the log", func() bool { return strings.Contains(r.Pods(role)[0].Log(), "&aep:*") })
		}
		health := r.awaitHealth(t, http.StatusServiceUnavailable)
		assert.Equal(t, "error", health.Text("checks.redis"))
		assert.Contains(t, health.Text("remedies.redis"), "&aep:*")

		key := r.api.NewTenant(t)
		assert.Equal(t, "feed_down", key.Stream("/stream").Expect("stream.gap").Text("reason"))
		key.Post("/events", "{}").Expect(http.StatusBadRequest)
		key.Send(apitest.NewEvent("first"))
		key.Post("/events", apitest.NewEvent("first")).Expect(http.StatusOK)
		assert.Equal(t, 1, stored(key))
		assert.NotContains(t, r.Logs(), "going on without it")
	})

	t.Run("the manual's rules are enough, and each command is used", func(t *testing.T) {
		r.setUser(t, rules...)
		r.awaitHealth(t, http.StatusOK)
		require.NoError(t, r.nodes[0].ACLLogReset(t.Context()).Err())
		r.useEverything(t)
		r.assertNothingRefused(t)
		used := r.nodes[0].Info(t.Context(), "commandstats").Val()
		for _, rule := range rules {
			if command, ok := strings.CutPrefix(rule, "+"); ok {
				assert.True(t, strings.Contains(used, "cmdstat_"+command+":"), "nothing used %s", command)
			}
		}
	})
}

func TestRedisACLOnACluster(t *testing.T) {
	rules, added := documentedACL(t, "Redis Cluster")
	r := startWithACL(t, "", append(rules, added...), rig.RedisCluster)
	r.useEverything(t)
	r.assertNothingRefused(t)
}
