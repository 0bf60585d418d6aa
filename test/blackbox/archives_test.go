package blackbox

import (
	"encoding/csv"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/export/audit"
)

const auditSecret = "the-suite's-audit-secret"

func TestTenantExport(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	late := event("late").At(minute(5)).WithRaw("payload", `{"n":9007199254740993,"s":"\u0000\ud83d"}`)
	tieZ, tieA, other := event("z"), event("a"), event("=1+1").In("other")
	c.Send(other, late, tieZ, tieA)
	server.NewTenant(t).Send(event("stranger"))

	// The sessions may be in different partitions, so either may come first.
	one, three := other.JSON()+"\n", strings.Join([]string{tieZ.JSON(), tieA.JSON(), late.JSON(), ""}, "\n")
	reply := c.Read("/export")
	all := string(reply.Body)
	require.Contains(t, []string{one + three, three + one}, all)
	otherRow, lateRow := 1, 4
	if all == three+one {
		otherRow, lateRow = 4, 3
	}
	assert.Regexp(t, `filename="aep-events-.+\.v1\.jsonl"`, reply.Header.Get("Content-Disposition"))
	assert.Equal(t, late.JSON()+"\n", string(c.Read("/export?since="+minute(5)).Body))
	assert.Empty(t, c.Read("/export?until="+minute(0)).Body)

	rows, err := csv.NewReader(strings.NewReader(string(c.Read("/export?format=csv").Body))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 5)
	assert.Equal(t, "'=1+1", rows[otherRow][1])
	assert.Equal(t, late.JSON(), rows[lateRow][18])
	assert.True(t, strings.HasSuffix(string(c.Read("/export?format=parquet").Body), "PAR1"))

	c.Get("/export?format=xml").Expect(http.StatusBadRequest)
	server.Dashboard(t).Get("/export").Expect(http.StatusBadRequest)
	assert.Equal(t, all, string(server.Dashboard(t).Read("/export?tenant="+c.Tenant).Body))
}

func TestAuditBundles(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.Send(event("last").At(minute(2)), event("first"), event("child").In("sub").At(minute(1)), event("aside").With("trace_id", "other").At(minute(3)))

	for path, ids := range map[string][]string{"/sessions/ses": {"first", "last", "aside"}, "/workflows/trc": {"first", "child", "last"}} {
		path += "/audit-bundle"
		reply := c.Read(path)
		assert.Equal(t, ids, reply.Texts("events.#.id"))
		assert.Equal(t, c.Tenant, reply.Text("manifest.tenant_id"))
		assert.Equal(t, "trc", reply.Text("manifest.scope.trace_id"))
		verdict, err := audit.Verify(strings.NewReader(string(reply.Body)), auditSecret)
		require.NoError(t, err)
		assert.True(t, verdict.Valid, verdict.Problems)

		assert.Contains(t, c.Get(path+"?format=pdf").Expect(http.StatusBadRequest).Text("message"), "PDF")
		server.NewTenant(t).Get(path).Expect(http.StatusNotFound)
	}
}
