package relay

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

func (s *Service) writePairSlot(c *gin.Context) error {
	if err := s.limit(c, "pair"); err != nil {
		return err
	}
	body, release, err := s.readBody(c, maxSmallBody, "payload_too_large")
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := storeContext(c)
	defer cancel()
	return slotError(stored(c, s.mail.WritePairSlot(ctx, httpapi.Param(c, "session"), body)))
}

func (s *Service) readPairSlot(c *gin.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	body, err := s.mail.ReadPairSlot(ctx, httpapi.Param(c, "session"))
	if err == nil {
		httpapi.RawJSON(c, http.StatusOK, body)
	}
	return slotError(err)
}

func slotError(err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return httpapi.NewError(http.StatusNotFound, "pair_not_found")
	case errors.Is(err, mailstore.ErrSlotExpired):
		return httpapi.NewError(http.StatusGone, "pair_session_lost")
	}
	return err
}
