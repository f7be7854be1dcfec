package crm

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

var (
	defaultHours = map[string]string{"mon-fri": "09:00-17:00"}
	windowText   = regexp.MustCompile(`^(\d\d?)(?::([0-5]\d))?-(\d\d?)(?::([0-5]\d))?$`)
	rangeText    = strings.NewReplacer(" ", "", "\u00a0", "", "–", "-", "—", "-")
)

// A seller is a Seller, parsed.
type seller struct {
	id      string
	account string
	name    string
	zone    *time.Location
	week    [7][]window
	daysOff []string
}

// A window is a stretch of wall-clock time, in minutes after midnight.
type window struct {
	from int
	to   int
}

func (w window) overlaps(other window) bool { return w.from < other.to && other.from < w.to }

// A period includes its start and not its end.
type period struct {
	start time.Time
	end   time.Time
}

func (p period) overlaps(other period) bool {
	return p.start.Before(other.end) && other.start.Before(p.end)
}

func (c Seller) parse(path string) (*seller, error) {
	zone, err := agent.LoadZone(path+".timezone", c.Timezone)
	if err != nil {
		return nil, err
	}
	s := &seller{
		id:      c.ID,
		account: accountOf(c.Account),
		name:    cmp.Or(c.Name, c.ID),
		zone:    zone,
		daysOff: c.DaysOff,
	}
	for i, day := range c.DaysOff {
		if _, err := time.Parse(time.DateOnly, day); err != nil {
			return nil, fault.At(fmt.Sprintf("%s.daysOff[%d]", path, i), "%.40q is not a date such as 2027-12-25", day)
		}
	}

	hours := c.Hours
	if hours == nil {
		hours = defaultHours
	}
	for _, days := range slices.Sorted(maps.Keys(hours)) {
		if err := s.addHours(days, hours[days]); err != nil {
			return nil, fault.At(path+".hours."+days, "%v", err)
		}
	}
	return s, nil
}

func (s *seller) addHours(dayList, windowList string) error {
	days, err := parseDays(dayList)
	if err != nil {
		return err
	}
	for text := range strings.SplitSeq(rangeText.Replace(windowList), ",") {
		w, ok := parseWindow(text)
		if !ok {
			return fmt.Errorf("%.40q is not a span of one day on the 24-hour clock, such as 09:00-12:30", text)
		}
		for _, day := range days {
			if slices.ContainsFunc(s.week[day], w.overlaps) {
				return fmt.Errorf("%s overlaps other hours on %s", text, day)
			}
			s.week[day] = append(s.week[day], w)
			slices.SortFunc(s.week[day], func(a, b window) int { return a.from - b.from })
		}
	}
	return nil
}

func parseWindow(text string) (w window, ok bool) {
	parts := windowText.FindStringSubmatch(text)
	if parts == nil {
		return w, false
	}
	n := func(i int) int {
		value, _ := strconv.Atoi(parts[i]) // absent minutes are 0
		return value
	}
	w = window{from: 60*n(1) + n(2), to: 60*n(3) + n(4)}
	return w, w.from < w.to && w.to <= 24*60
}

func parseDays(list string) (days []time.Weekday, err error) {
	for text := range strings.SplitSeq(rangeText.Replace(list), ",") {
		from, to, _ := strings.Cut(text, "-")
		first := weekday(from)
		last := weekday(cmp.Or(to, from))
		if first < 0 || last < 0 {
			return nil, fmt.Errorf("%.40q is not a day or a range of days, such as sat or mon-fri", text)
		}
		for day := first; day != last; day = (day + 1) % 7 {
			days = append(days, day)
		}
		days = append(days, last)
	}
	return days, nil
}

func weekday(name string) time.Weekday {
	for day := range time.Weekday(7) {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(name)) {
			return day
		}
	}
	return -1
}

// slots yields, in order, the meetings of this length that fit the seller's
// hours and start within the period.
func (s *seller) slots(within period, length time.Duration) iter.Seq[period] {
	return func(yield func(period) bool) {
		// Dates are counted in UTC, where every day has 24 hours.
		firstDay := wallClock(within.start.In(s.zone)).Truncate(24 * time.Hour)
		for day := firstDay; s.instant(day, 0).Before(within.end); day = day.AddDate(0, 0, 1) {
			if slices.Contains(s.daysOff, day.Format(time.DateOnly)) {
				continue
			}
			for _, w := range s.week[day.Weekday()] {
				end := s.instant(day, w.to)
				for start := s.instant(day, w.from); !start.Add(length).After(end); start = start.Add(length) {
					inRange := !start.Before(within.start) && start.Before(within.end)
					if inRange && !yield(period{start: start, end: start.Add(length)}) {
						return
					}
				}
			}
		}
	}
}

func (s *seller) instant(day time.Time, minute int) time.Time { return instant(day, minute, s.zone) }

// instant is when the zone's clocks show this minute of the day or, if they
// skip it, when they jump.
func instant(day time.Time, minute int, zone *time.Location) time.Time {
	t := time.Date(day.Year(), day.Month(), day.Day(), 0, minute, 0, 0, zone)
	before, after := t.ZoneBounds()
	switch wallClock(t).Compare(day.Add(time.Duration(minute) * time.Minute)) {
	case -1:
		return after
	case 1:
		return before
	}
	return t
}

// wallClock is the time in UTC that reads as t does in its own zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
