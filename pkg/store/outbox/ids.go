package outbox

import (
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
)

const deliveryPrefix = "whd_"

// DeliveryID is a delivery's id as the log and the target see it.
func DeliveryID(id uuid.UUID) string { return deliveryPrefix + hex.EncodeToString(id[:]) }

// ParseDeliveryID undoes DeliveryID. For any other text it returns uuid.Nil, which no delivery has.
func ParseDeliveryID(text string) uuid.UUID {
	id, err := uuid.Parse(strings.TrimPrefix(text, deliveryPrefix))
	if err != nil {
		return uuid.Nil
	}
	return id
}
