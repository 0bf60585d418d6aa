package api

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/failures"
)

// FailureCursor returns the cursor of the page that follows a group of failures, or nil if there is none.
func FailureCursor(sort aep.FailureSort, at *failures.Position) *string {
	if at == nil {
		return nil
	}
	return new(failureList.Encode([]byte(strings.Join([]string{string(sort), strconv.FormatInt(at.Value, 10), at.ID, at.Tenant}, " "))))
}

// FailureCursor returns the position to go on from, or nil for the first page.
func (p *Params) FailureCursor(sort aep.FailureSort) *failures.Position {
	if !p.Given("cursor") {
		return nil
	}
	if parts := strings.SplitN(string(p.position(failureList)), " ", 4); len(parts) == 4 && parts[0] == string(sort) {
		if value, err := strconv.ParseInt(parts[1], 10, 64); err == nil {
			return &failures.Position{Value: value, ID: parts[2], Tenant: parts[3]}
		}
	}
	p.RefuseCursor()
	return nil
}

// Failures reads and marks the groups of failures.
func (s *Server) Failures() *failures.Store { return failures.New(s.Store, s.Reads) }

// NoFailureGroup turns the error of a group that was not found into its reply, and passes on any other.
func NoFailureGroup(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return httpapi.Refusal(http.StatusNotFound, "No group of failures has this id. Its runs may have been pruned or erased.")
	}
	return StoreFailure(err)
}
