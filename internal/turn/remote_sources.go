package turn

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
	"github.com/turnway/turnway/sanitize"
)

const (
	maxRemoteSources    = 200
	maxSourceTitleBytes = 300
	maxSourceURLBytes   = 2048
	// maxSourceWait is how long in all a turn holds its text back for the sources of its links.
	maxSourceWait = time.Second
	// maxEventsAhead bounds the events that are kept meanwhile.
	maxEventsAhead = 10_000
)

// remoteSources collects the sources that a remote agent names, and grounds their URLs.
type remoteSources struct {
	urls *groundedURLs
	list []session.Source
}

func (s *remoteSources) add(named remoterun.Source) {
	url := webURL(named.URL)
	title := tools.Clip(named.Title, maxSourceTitleBytes)
	source := session.Source{Document: cmp.Or(title, url), Title: title, URL: url}
	refused := url != named.URL || source.Document == ""
	repeated := slices.ContainsFunc(s.list, func(known session.Source) bool {
		return known.URL == url && (url != "" || known.Title == title)
	})
	if refused || repeated || len(s.list) == maxRemoteSources {
		return
	}
	if url != "" {
		source.URLs = slices.Compact(append(sanitize.URLs(url), url))
		s.urls.add(source.URLs)
	}
	s.list = append(s.list, source)
}

// webURL returns url if a client may safely link to it, and otherwise "".
func webURL(url string) string {
	isWeb := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
	hasBreak := strings.ContainsFunc(url, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`<>"\`, c) })
	if !isWeb || hasBreak || len(url) > maxSourceURLBytes {
		return ""
	}
	return url
}

// remoteEvents yields a run's events in order, and can look ahead in them.
type remoteEvents struct {
	incoming <-chan remoterun.Event
	ahead    []remoterun.Event
	// waited is how long the turn has spent in awaitSource.
	waited *time.Duration
}

// next returns false at the run's end.
func (q *remoteEvents) next() (remoterun.Event, bool) {
	if len(q.ahead) > 0 {
		event := q.ahead[0]
		q.ahead = q.ahead[1:]
		return event, true
	}
	event, ok := <-q.incoming
	return event, ok
}

// awaitSource reports whether the agent is about to name a URL as a source. Agents that
// search the web do so just after the text that links to it.
func (q *remoteEvents) awaitSource(url string) bool {
	names := func(event remoterun.Event) bool {
		source, ok := event.(remoterun.Source)
		return ok && webURL(source.URL) == url
	}
	if slices.ContainsFunc(q.ahead, names) {
		return true
	}

	began := time.Now()
	defer func() { *q.waited += time.Since(began) }()
	timeout := time.After(maxSourceWait - *q.waited)
	for *q.waited < maxSourceWait && len(q.ahead) < maxEventsAhead {
		select {
		case <-timeout:
			return false
		case event, ok := <-q.incoming:
			if !ok {
				return false
			}
			q.ahead = append(q.ahead, event)
			if names(event) {
				return true
			}
		}
	}
	return false
}
