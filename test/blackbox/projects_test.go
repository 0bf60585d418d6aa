package blackbox

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProjectsTakeTheirLimitsFromATierUnlessTheyNameThem(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	const limits = "project.[tier,eventQuota,retentionDays,eventsPerSecond]"
	for want, fields := range map[string]object{
		`[null,null,null,null]`:         {},
		`["free",100000,30,null]`:       {"tier": "free"},
		`["team",null,0,5]`:             {"tier": "team", "eventQuota": nil, "retentionDays": 0, "eventsPerSecond": 5},
		`["enterprise",null,null,null]`: {"tier": "enterprise", "region": "global"},
	} {
		_, path := server.NewProject(t, fields)
		assert.Equal(t, want, admin.Read(path).Raw(limits))
	}

	key, path := server.NewProject(t, object{"name": "Bots", "tier": "free", "eventQuota": 7})
	change := func(fields object) string {
		return admin.Do(http.MethodPatch, path, fields).Expect(http.StatusOK).Raw(limits)
	}
	assert.Equal(t, `["free",7,null,null]`, change(object{"tier": "free", "retentionDays": nil}))
	assert.Equal(t, `["team",5000000,1,null]`, change(object{"tier": "team", "retentionDays": 1}))

	key.Send(event("a"), event("b"))
	listed := admin.Read("/admin/projects")
	assert.Equal(t, `["Bots",2]`, listed.Raw(`projects.#(tenantId=="`+key.Tenant+`").[name,usage]`))
	assert.Equal(t, `["default","1970-01-01T00:00:00.000Z"]`, listed.Raw(`projects.@reverse.0.[id,createdAt]`))
}

func TestBadProjectRequestsNameTheirFault(t *testing.T) {
	t.Parallel()
	admin := server.Admin(t)
	for body, fault := range map[string]string{
		`{}`:                                     "tenantId",
		`[]`:                                     "JSON object",
		`{"tenantId":"a","tier":"gold"}`:         "tier",
		`{"tenantId":"a","eventQuota":-1}`:       "eventQuota",
		`{"tenantId":"a","eventQuota":"5"}`:      "eventQuota",
		`{"tenantId":"a","retentionDays":1.5}`:   "retentionDays",
		`{"tenantId":"a","retentionDays":36501}`: "retentionDays",
		`{"tenantId":"a","eventsPerSecond":0}`:   "eventsPerSecond",
		`{"tenantId":"a","retention_days":1}`:    "retention_days",
		`{"tenantId":"a","region":"EU"}`:         "region",
	} {
		assert.Contains(t, admin.Post("/admin/projects", body).Expect(http.StatusBadRequest).Text("error"), fault, body)
	}

	key, path := server.NewProject(t, nil)
	admin.Do(http.MethodPatch, path, object{"tenantId": "other"}).Expect(http.StatusBadRequest)
	admin.Do(http.MethodPatch, "/admin/projects/default", object{"retentionDays": 1}).Expect(http.StatusConflict)
	admin.Do(http.MethodPatch, "/admin/projects/none", object{}).Expect(http.StatusNotFound)
	admin.Get("/admin/projects/%00").Expect(http.StatusNotFound)
	key.Get(path).Expect(http.StatusUnauthorized)

	foreign := admin.Post("/admin/keys", object{"tenantId": "other", "projectId": admin.Read(path).Text("project.id")})
	require.Contains(t, foreign.Expect(http.StatusBadRequest).Text("error"), "projectId")
}
