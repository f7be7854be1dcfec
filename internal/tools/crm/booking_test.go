package crm

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
)

const (
	check = "agent_check_availability"
	book  = "agent_book_meeting"
	solo  = `{"agent_id":"solo","contact_id":%q,"slot_id":%q}`
)

func TestScheduling(t *testing.T) {
	eachDatabase(t, map[string]func(*testing.T, *fixture){
		"20 racing bookings": testRacingBookings, "racing offers": testRacingOffers, "holds": testHolds,
		"round robin": testRoundRobin, "in a session": testSessionBooking,
	})
}

func testRacingBookings(t *testing.T, f *fixture) {
	for round, ownOffers := range []bool{false, true} {
		var racers sync.WaitGroup
		var won atomic.Int32
		start := make(chan struct{})
		slot := ""
		for range 20 {
			if slot == "" || ownOffers { // the same time under many ids, each hold having run out
				slot = f.call(check, `{"agent_id":"solo","from":"2027-03-03"}`).Slots[0].ID
				f.clock = f.clock.Add(holdTime)
			}
			contact := f.newContact()
			slot := slot
			racers.Go(func() {
				<-start
				if _, err := f.try(book, solo, contact, slot); err == nil {
					won.Add(1)
				} else if !fault.Is(err, fault.Conflict) {
					t.Error(err)
				}
			})
		}
		close(start)
		racers.Wait()
		if won.Load() != 1 || f.count("meetings") != round+1 {
			t.Errorf("round %d: %d bookings won, %d meetings", round, won.Load(), f.count("meetings"))
		}
	}
}

func testRacingOffers(t *testing.T, f *fixture) {
	var racers sync.WaitGroup
	for range 10 {
		racers.Go(func() {
			if _, err := f.try(check, `{"agent_id":"solo"}`); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if n := f.count("(SELECT DISTINCT starts_at FROM slots) AS offered"); n != 10*defaultSlots {
		t.Errorf("%d different times were held", n)
	}
}

func testHolds(t *testing.T, f *fixture) {
	contact := f.newContact()
	first := f.call(check, `{"agent_id":"solo","limit":2,"idempotency_key":"k","dry_run":true}`).
		has("2027-03-01T09:00:00+01:00", `"held_until":"2027-03-01T07:10:00Z"`)
	if again := f.call(check, `{"agent_id":"solo","limit":2,"idempotency_key":"k"}`); string(again.Output) != string(first.Output) {
		t.Errorf("the same key gave %s, then %s", first.Output, again.Output)
	}
	f.call(check, `{"agent_id":"solo","limit":1,"timezone":"Asia/Kolkata"}`).has("2027-03-01T14:30:00+05:30", "Monday 1 March, 14:30")
	f.refuses(fault.InvalidRequest, check, `{"agent_id":"solo","timezone":"Mars"}`)
	f.call(check, `{"agent_id":"solo","from":"2028-01-01"}`).has(`"slots":[]`)

	f.clock = f.clock.Add(holdTime)
	f.call(check, `{"agent_id":"solo","limit":1}`).has(first.Slots[1].Start)
	f.refuses(fault.Conflict, book, solo, contact, first.Slots[1].ID) // now someone else's hold
	f.refuses(fault.NotFound, book, `{"agent_id":"team","contact_id":%q,"slot_id":%q}`, contact, first.Slots[0].ID)
	meeting := f.call(book, solo, contact, first.Slots[0].ID).has(first.Slots[0].Start).ID
	if _, err := f.try(book, solo, contact, first.Slots[0].ID); fault.From(err).Details["meeting_id"] != meeting {
		t.Errorf("booking again: %v", err)
	}
	f.call("contacts_get", `{"contact_id":%q}`, contact).has(meeting)

	late := f.call(check, `{"agent_id":"solo"}`)
	f.clock = f.clock.Add(12 * time.Hour)
	f.refuses(fault.Conflict, book, solo, contact, late.Slots[0].ID)
	tomorrow := f.call(check, `{"agent_id":"solo"}`)
	f.sellers[0].daysOff = []string{"2027-03-02"}
	f.refuses(fault.Conflict, book, solo, contact, tomorrow.Slots[0].ID)
}

func testRoundRobin(t *testing.T, f *fixture) {
	var got []string
	for _, more := range []string{
		`,"dry_run":true`,
		``,
		``,
		`,"conversation_id":"a"`,
		`,"conversation_id":"b"`,
		`,"conversation_id":"b"`,
		`,"conversation_id":"a"`,
		``,
	} {
		got = append(got, f.call(check, `{"agent_id":"team"%s}`, more).Seller.ID)
	}
	f.sellers[1].week = [7][]window{}
	got = append(got, f.call(check, `{"agent_id":"team"}`).Seller.ID)
	if want := "ana ana bo ana bo bo ana ana ana"; strings.Join(got, " ") != want {
		t.Errorf("sellers = %v, want %s", got, want)
	}
	f.Config = Config{}
	f.refuses(NotConfigured, check, `{"agent_id":"team"}`)
}

func testSessionBooking(t *testing.T, f *fixture) {
	s := session("s")
	offer := f.act(tools.StatusOK, s, "check_availability", `{}`)
	f.act(tools.StatusOK, s, "check_availability", `{}`).has(offer.Slots[0].ID)
	f.act(tools.StatusOK, s, "check_availability", `{"from":"2027-03-06"}`).has("2027-03-08T09:00")
	if n := f.count("slots WHERE held_until > 0"); n != defaultSlots {
		t.Errorf("one session holds %d slots", n)
	}
	f.act(tools.StatusError, session("other"), "book_meeting", `{"slot_id":%q}`, offer.Slots[0].ID).has("not offered")
	f.act(tools.StatusOK, s, "book_meeting", `{"slot_id":%q}`, offer.Slots[0].ID)

	// A longer meeting with the same seller must clear the one just booked.
	f.Agents.(agents)["solo"].CRM.MeetingLength = jsonx.Duration(45 * time.Minute)
	f.call(check, `{"agent_id":"solo","limit":1}`).has(`"start":"2027-03-01T09:45:00+01:00"`)
}

func TestHoursAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, hours, day, want string }{
		{"America/New_York", "9-11", "2027-03-13", "09:00-05 10:00-05"},
		{"America/New_York", "9-11", "2027-03-14", "09:00-04 10:00-04"},
		{"America/New_York", "01:00-04:00", "2027-03-14", "01:00-05 03:00-04"},
		{"America/New_York", "02:30-04:00", "2027-03-14", "03:00-04"},
		{"America/New_York", "00:00-03:00", "2027-11-07", "00:00-04 01:00-04 01:00-05 02:00-05"},
		{"Europe/Berlin", "00:30-02:30", "2027-03-28", "00:30+01"},
		{"America/Santiago", "00:00-03:00", "2027-09-05", "01:00-03 02:00-03"},
		{"Pacific/Kiritimati", "22:00 – 24:00, 0-1", "2027-03-14", "00:00+14 22:00+14 23:00+14"},
	} {
		s, err := Seller{Timezone: c.zone, Hours: map[string]string{"Saturday-Sun": c.hours}}.parse("")
		if err != nil {
			t.Fatal(err)
		}
		day, _ := time.Parse(time.DateOnly, c.day)
		var got []string
		for p := range s.slots(period{day.AddDate(0, 0, -3), day.AddDate(0, 0, 3)}, time.Hour) {
			if start := p.start.In(s.zone); start.Format(time.DateOnly) == c.day {
				got = append(got, start.Format("15:04-07"))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v: %v", c, got)
		}
	}
}

func TestConfigFaults(t *testing.T) {
	seller := func(fields string) string { return fmt.Sprintf(`"sellers":[{"id":"ana","timezone":"UTC",%s}]`, fields) }
	for section, want := range map[string]string{
		`"stages":["won","Won"]`:                                              "stages[1]",
		`"bookingDays":1,"minimumNotice":"48h"`:                               "minimumNotice",
		`"sellers":[{"id":"ana"}]`:                                            "sellers[0].timezone",
		seller(`"hours":{"mun":"9-17"}`):                                      "sellers[0].hours.mun",
		seller(`"hours":{"mon":"9-5"}`):                                       "sellers[0].hours.mon",
		seller(`"hours":{"mon-fri":"9-17","tue":"16-18"}`):                    "sellers[0].hours.tue",
		seller(`"daysOff":["25/12"]`):                                         "sellers[0].daysOff[0]",
		seller(`"name":"A"`) + `,"sectors":[{"id":"ana"}]`:                    "sectors[0].id",
		seller(`"account":"x"`) + `,"sectors":[{"id":"s","sellers":["ana"]}]`: "sectors[0].sellers[0]",
		`"smtp":{"host":"mail.example:25"}`:                                   "smtp.host",
		`"smtp":{"host":"mail.example"}`:                                      "smtp.from",
		`"smtp":{"host":"mail.example","from":"a@b.example","username":"u","password":"p","security":"none"}`: "smtp.security",
	} {
		var c Config
		if err := jsonx.Unmarshal([]byte("{"+section+"}"), &c); err != nil {
			t.Fatal(err)
		}
		if err := c.Validate(); err == nil || !strings.HasPrefix(err.Error(), "crm."+want+": ") {
			t.Errorf("%s: %v, want a fault at %s", section, err, want)
		}
	}
}
