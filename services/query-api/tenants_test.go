package queryapi_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
)

func TestOnlyLeavingTheTenantOutReadsAllTenants(t *testing.T) {
	r := newReads(t)
	r.Add(event{}, event{Tenant: "other"})
	read := func(path string) answer { return r.do(dashboardToken, http.MethodGet, path, "") }

	assert.Len(t, decoded[page](t, read("/sessions"), http.StatusOK).Sessions, 2)
	for _, tenant := range []string{"", record.AllTenants} {
		for _, path := range []string{"/sessions", "/rejections", "/stream"} {
			assert.Equal(t, http.StatusBadRequest, read(path+"?tenant="+url.QueryEscape(tenant)).status, "%s %q", path, tenant)
		}
	}
	assert.Nil(t, decoded[object](t, read("/sessions/unknown/events"), http.StatusOK)["tenant_id"])
}
