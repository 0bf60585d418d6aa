package demo

import (
	"fmt"
	"math"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

var customers = []string{"Maya", "Tomás", "Priya", "Jonas", "Amara", "Wei", "Noor", "Elif", "Sam", "Ines", "Kofi", "Hana"}

// meetCustomer makes the run one of a customer's, and returns the name.
func (a *agent) meetCustomer() string {
	name := pick(a, customers...)
	a.user = strings.ToLower(name) + "@example.com"
	return name
}

type complaint struct {
	messages                  []string
	intent, item, rule, reply string
	amount                    float64
}

var (
	chargedTwice = complaint{
		[]string{"My card shows two charges for the same desk lamp. Can you fix that?", "I was billed twice for one lamp.", "Why are there two payments of $89 on my statement?"},
		"duplicate_charge", "Arc desk lamp", "A duplicate charge is refunded in full, with no return.",
		"you were charged twice, and I'm sorry about that. I've refunded the second charge", 89,
	}
	arrivedBroken = complaint{
		[]string{"The French press arrived with a crack down one side. Photo attached.", "My French press was in pieces when I opened the box."},
		"damaged_item", "French press, 1 litre", "Damage reported within 30 days is refunded. Items under $50 need not be returned.",
		"I'm sorry it arrived damaged. There's no need to send it back, and I've refunded it in full", 42.5,
	}
	neverCame = complaint{
		[]string{"Tracking has said 'in transit' for 16 days. I'd like my money back.", "It has been three weeks, and my throw still hasn't come."},
		"lost_parcel", "Merino throw, slate", "A parcel with no scan for 14 days counts as lost, and is refunded.",
		"the carrier has lost your parcel, and I'm sorry for the wait. I've refunded the whole order", 129,
	}
	wrongItem = complaint{
		[]string{"I ordered the blue mugs and got green ones.", "These aren't the mugs that I picked. Can I have a refund?"},
		"wrong_item", "Stoneware mugs, set of 4", "A wrong item is refunded. Items under $50 need not be returned.",
		"we sent you the wrong mugs, and I'm sorry. Please keep them; I've refunded the order", 27.95,
	}
	complaints = []complaint{chargedTwice, arrivedBroken, neverCame, wrongItem}
)

// ticket is a complaint, and the bad luck that its run has.
type ticket struct {
	complaint
	rateLimited, staleIndex, slowCarrier bool
}

func errStaleIndex(shard int) error {
	return fmt.Errorf("no such index 'help-centre-%04d'", shard)
}

// support is one agent that settles a ticket by a refund.
func support(a *agent, t ticket) {
	name, message := a.meetCustomer(), pick(a, t.messages...)
	number, order, refund := a.about(48000), fmt.Sprint("ORD-", a.about(730000)), a.round.id("re_", 10)
	reply := fmt.Sprintf("Hi %s, %s. You'll see $%.2f back on your card in 3 to 5 business days.", name, t.reply, t.amount)

	result := a.task(message, func() any {
		a.emit(aep.MemoryRead, object{"key": "customer/" + a.user, "value": object{"name": name, "orders": a.about(9), "past_refunds": 0}})
		if t.rateLimited {
			a.call(mini, 180, object{"error": fmt.Sprintf("HTTP 429: too many tokens a minute; try again in %d ms", a.about(900))})
			a.wait(1000)
		}
		a.ask(mini, 620, "Classify this ticket: "+message, fmt.Sprintf(`{"intent":%q,"urgency":"normal"}`, t.intent))
		lookUp(a, t, order)
		a.emit(aep.TaskUpdated, object{"status": "Eligible for a refund", "progress": 0.6})
		arguments := object{"order_id": order, "amount_usd": t.amount, "reason": t.intent}
		if a.release == newRelease && t.amount != math.Trunc(t.amount) {
			err := fmt.Errorf("HTTP 422: amount must be an integer, got %v (order %s)", t.amount, order)
			a.tool("payments.refund", arguments, 380, err)
			return err
		}
		a.tool("payments.refund", arguments, 1400, object{"refund_id": refund, "status": "succeeded"})
		a.ask(mini, 2900, fmt.Sprintf("Write a short, warm reply to %s. Refund %s has been issued for order %s.", name, refund, order), reply)
		a.tool("helpdesk.reply", object{"ticket": number, "body": reply, "status": "solved"}, 420, object{"delivered": true})
		a.emit(aep.MemoryWrite, object{"key": "customer/" + a.user, "value": object{"past_refunds": 1, "last_ticket": number}})
		return reply
	})
	if _, failed := result.(error); failed {
		a.score(aep.Score{Name: "helpfulness", Value: pick(a, 0.05, 0.1, 0.2)})
		a.score(aep.Score{Name: "thumbs", Value: false, Comment: pick(a, "No answer, and no refund.", "I had to write in again.")})
		return
	}
	a.score(aep.Score{Name: "helpfulness", Value: pick(a, 0.75, 0.8, 0.9, 0.95)})
	if pick(a, true, false) {
		a.score(aep.Score{Name: "thumbs", Value: true})
	}
}

// lookUp finds the order, and the rule that applies to it.
func lookUp(a *agent, t ticket, order string) {
	a.together(
		func() {
			a.tool("orders.lookup", object{"customer": a.user, "limit": 1}, 340, object{"order_id": order, "item": t.item, "total_usd": t.amount})
		},
		func() {
			query := "refund policy " + t.intent
			if t.staleIndex {
				a.tool("kb.search", object{"query": query, "index": "latest"}, 90, errStaleIndex(a.about(400)))
			}
			a.tool("kb.search", object{"query": query, "top_k": 3}, 610, object{"article": "Refunds and returns", "excerpt": t.rule, "score": 0.91})
		},
	)
	if t.slowCarrier {
		for range 4 {
			a.tool("carrier.track", object{"order_id": order}, 900, object{"status": "in transit", "days_since_last_scan": 16})
		}
	}
}
